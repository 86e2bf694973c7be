// What every page has above it: the navigation, the mesh's state in a word, and what is wrong.

import { actionError, dismissActionError } from "../api.js";
import { h } from "../dom.js";
import { live } from "../live.js";
import { badge } from "./basics.js";

const sections = { "": "Overview", jobs: "Jobs", mesh: "Mesh", files: "Files" };

/** @param {string} current */
export function topBar(current) {
	const links = Object.entries(sections).map(([path, name]) =>
		h("a", { href: `#/${path}`, "aria-current": path === current && "page" }, name),
	);
	return [
		h("span.brand", {}, h("img", { src: "icon.svg", alt: "", width: 16, height: 16 }), h("span", {}, "mrnode")),
		h("nav", { "aria-label": "Sections" }, links),
		h("span.pulse", {}, pulse()),
	];
}

function pulse() {
	if (live.offline) return badge("bad", "disconnected");
	if (live.problem) return badge("bad", "no answer");
	if (!live.status) return badge("idle", "connecting");
	return live.status.leader ? badge("good", "live") : badge("warn", "no leader");
}

export function notices() {
	return [
		trouble(),
		actionError && notice("bad", "That did not work.", actionError, h("button", { onclick: dismissActionError }, "Dismiss")),
	];
}

function trouble() {
	if (live.offline)
		return notice("bad", "The dashboard's server has stopped.", "Run mrnode ui or mrnode dev again, and open the new link.");
	if (live.problem) return notice("bad", "The mesh does not answer.", `This is its last known state (${live.problem}).`);
	return live.status?.paused && notice("warn", live.status.leader ? "Work is paused." : "The mesh has no leader.", live.status.paused);
}

/**
 * @param {string} tone
 * @param {string} headline
 * @param {string} detail
 * @param {import("../dom.js").Child} [button]
 */
function notice(tone, headline, detail, button) {
	return h(
		"p.notice",
		{ "data-tone": tone },
		h("strong", {}, headline),
		" ",
		h("span", {}, detail.charAt(0).toUpperCase() + detail.slice(1)),
		button,
	);
}
