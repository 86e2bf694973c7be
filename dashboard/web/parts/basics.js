// The small pieces that pages are made of.

import { h } from "../dom.js";

/** @import {Child} from "../dom.js" */

/** @type {Record<string, string>} */
const tones = {
	running: "busy",
	succeeded: "good",
	alive: "good",
	failed: "bad",
	dead: "bad",
	lost: "warn",
	draining: "warn",
	frozen: "warn",
};

/** Later stages use the colours again. */
export const stageColours = 6;
const stageVariables = Array.from({ length: stageColours }, (_, i) => `--stage-${i}`);

/**
 * The name of the CSS variable that has a stage's colour.
 * @param {number} stage
 */
export function stageVariable(stage) {
	return stageVariables[stage % stageColours];
}

/** @param {number} stage */
export function stageColour(stage) {
	return `var(${stageVariable(stage)})`;
}

/** @param {number} stage */
export function swatch(stage) {
	return h("span.swatch", { "--colour": stageColour(stage) });
}

/**
 * @param {string} tone
 * @param {string} text
 */
export function badge(tone, text) {
	return h("span.badge", { "data-tone": tone }, text);
}

/** @param {string} state Of a job, an attempt or a node. */
export function stateBadge(state) {
	return badge(tones[state] ?? "idle", state);
}

/**
 * A bar for a share that the text beside it also gives.
 * @param {number} part
 * @param {number} whole
 * @param {string} [colour]
 */
export function meter(part, whole, colour) {
	return h("span.meter", { "--share": `${whole > 0 ? Math.round(100 * Math.min(part / whole, 1)) : 0}%`, "--colour": colour });
}

/**
 * @param {string} title
 * @param {Child} tools What goes beside the title.
 * @param {Child[]} content
 */
export function panel(title, tools, ...content) {
	return h("section.panel", { key: title, "aria-label": title }, h("header", {}, h("h2", {}, title), tools), content);
}

/** @param {({label: string, value: Child, note?: Child, tone?: string | false} | false)[]} list */
export function figures(list) {
	return h(
		"dl.figures",
		{},
		list.map((f) => f && h("div", { "data-tone": f.tone }, h("dt", {}, f.label), h("dd", {}, f.value), f.note && h("dd.note", {}, f.note))),
	);
}

/** @param {Child[]} content */
export function empty(...content) {
	return h("p.empty", {}, content);
}

/**
 * What stands in for something that has not arrived.
 * @param {string} error
 */
export function awaited(error) {
	return error ? h("p.empty", { "data-tone": "bad", role: "alert" }, error) : empty("Loading…");
}

/**
 * Users' text with its lines and spaces kept. It takes the focus, so that keys can scroll it.
 * @param {string} text
 * @param {"error" | "log" | "data"} kind
 */
export function verbatim(text, kind) {
	return h(`pre.${kind}`, { tabindex: 0 }, text.replaceAll("\r\n", "\n"));
}

/**
 * A page's heading, after links to the pages above it.
 * @param {[name: string, href: string][]} above
 * @param {string} name
 * @param {Child[]} beside
 */
export function heading(above, name, ...beside) {
	return h(
		"div.heading",
		{},
		above.map(([text, href]) => [h("a", { href }, text), h("span.slash", {}, "/")]),
		h("h1", {}, name),
		beside,
	);
}
