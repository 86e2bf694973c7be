// Paints the stream. Thin bars that touch are painted as one, which keeps a crowded frame cheap.

import { legible, taskName } from "../format.js";
import { stageVariable } from "../parts/basics.js";
import { ticks } from "./axis.js";
import { firstAfter, margin } from "./layout.js";

/** @import {MeshEvent, Run} from "../types.js" */

/**
 * @typedef {object} Scene
 * @property {import("./layout.js").Layout} layout
 * @property {import("./span.js").Span} span
 * @property {MeshEvent[]} events
 * @property {number} now
 * @property {number} width
 * @property {number} [origin]
 */

const font = "11px system-ui, sans-serif";
/** A bar of up to this many pixels has no gap after it. */
const thinBar = 3;

export class Painter {
	/** @type {Map<string, string | CanvasPattern>} */
	#inks = new Map();
	#ink = "";
	/** @type {Scene} */
	scene = { layout: { bands: [], rows: [], bottom: 0 }, span: { from: 0, to: 1 }, events: [], now: 0, width: 0 };
	/** Where the bars begin, after the nodes' names. */
	left = 0;
	#pixelsPerMs = 1;

	/** @param {HTMLCanvasElement} canvas */
	constructor(canvas) {
		this.canvas = canvas;
		this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
	}

	forgetColours() {
		this.#inks.clear();
	}

	/** @param {number} time */
	x(time) {
		return this.left + (time - this.scene.span.from) * this.#pixelsPerMs;
	}

	/** @param {number} x */
	timeAt(x) {
		return this.scene.span.from + (x - this.left) / this.#pixelsPerMs;
	}

	get right() {
		return this.scene.width - margin.right;
	}

	/**
	 * The whole pixels that a bar covers: one at least.
	 * @param {Run} run
	 */
	extent(run) {
		const from = Math.min(Math.round(Math.max(this.x(run.from), this.left)), this.right - 1);
		return { from, to: Math.max(Math.round(Math.min(this.x(run.end ? run.to : this.scene.now), this.right)), from + 1) };
	}

	/** @param {Scene} scene */
	paint(scene) {
		this.scene = scene;
		this.#prepare();
		this.#bands();
		this.#axis();
		this.#absences();
		for (const row of scene.layout.rows) this.#row(row);
		this.#marks();
	}

	#prepare() {
		const { canvas, pen } = this;
		const { width, layout, span } = this.scene;
		const height = layout.bottom + margin.bottom;
		const [across, down] = [width, height].map((length) => Math.round(length * devicePixelRatio));
		if (canvas.width !== across || canvas.height !== down) {
			[canvas.width, canvas.height] = [across, down];
			canvas.style.height = `${height}px`;
		}
		pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
		this.#ink = "";
		pen.font = font;
		pen.textBaseline = "middle";
		this.#fill("--surface", 0, 0, width, height);
		const widest = Math.max(10, ...layout.bands.map((band) => pen.measureText(legible(band.name)).width));
		this.left = Math.round(Math.min(widest, width / 5)) + 26;
		this.#pixelsPerMs = (this.right - this.left) / (span.to - span.from);
	}

	#bands() {
		const { bands, bottom } = this.scene.layout;
		for (const { name, top, height } of bands) {
			this.#fill("--line", 0, top, this.scene.width, 1);
			this.#write("--text", legible(name), 14, top + height / 2 + 1, this.left - 24);
		}
		this.#fill("--line", 0, bottom, this.scene.width, 1);
	}

	#axis() {
		const { span, origin, layout, width } = this.scene;
		for (const { time, label } of ticks(span, (this.right - this.left) / 85, origin)) {
			const x = Math.round(this.x(time));
			const half = this.pen.measureText(label).width / 2;
			this.#fill("--grid", x, margin.top + 1, 1, layout.bottom - margin.top + 3);
			this.#write("--quiet", label, Math.max(Math.min(x - half, width - 2 * half - 4), 4), layout.bottom + 13);
		}
	}

	/** Shades each node's rows from when it was lost until it came back. */
	#absences() {
		const { events, layout } = this.scene;
		/** @type {Map<string | undefined, number>} */
		const back = new Map();
		for (const { kind, node, time } of events.toReversed()) {
			if (kind === "node_up") back.set(node, Date.parse(time));
			const band = kind === "node_lost" && layout.bands.find(({ name }) => name === node);
			if (!band) continue;
			const from = Math.round(Math.max(this.x(Date.parse(time)), this.left));
			const to = Math.round(Math.min(this.x(back.get(node) ?? this.scene.now), this.right));
			if (to > from) this.#fill("--bad-wash", from, band.top + 1, to - from, band.height - 1);
		}
	}

	/** @param {import("./layout.js").Row} row */
	#row(row) {
		const { runs } = row;
		/** @type {Run[]} */
		const troubled = [];
		/** @type {Run | undefined} The first of the bars that are being joined. */
		let first;
		let [start, end] = [0, 0];
		for (let i = firstAfter(row, this.scene.span.from); i < runs.length && runs[i].from <= this.scene.span.to; i++) {
			const run = runs[i];
			if (run.state === "failed" || run.state === "lost") {
				troubled.push(run);
				continue;
			}
			const { from, to } = this.extent(run);
			const thin = to - from <= thinBar;
			if (!(first && thin && from <= end && run.stage === first.stage && run.state === first.state)) {
				if (first) this.#bar(first, row, start, end);
				first = run;
				start = from;
			}
			end = to;
			if (thin) continue;
			this.#bar(run, row, from, to - 1);
			this.#label(run, row, from, to);
			first = undefined;
		}
		if (first) this.#bar(first, row, start, end);
		// These go on top and are never too thin to see.
		for (const run of troubled) {
			const { from, to } = this.extent(run);
			this.#bar(run, row, from, Math.max(to - 1, from + 3));
			if (run.state === "failed") this.#label(run, row, from, to);
		}
	}

	/** @type {(run: Run, row: import("./layout.js").Row, from: number, to: number) => void} */
	#bar(run, { top, height }, from, to) {
		if (run.state === "running") this.pen.globalAlpha = 0.45;
		this.#fill(inkOf(run), from, top + 1, to - from, height > 4 ? height - 2 : height);
		if (run.state === "running") this.pen.globalAlpha = 1;
	}

	/** @type {(run: Run, row: import("./layout.js").Row, from: number, to: number) => void} */
	#label(run, { top, height }, from, to) {
		if (to - from < 64 || height < 16) return;
		const solid = run.state === "succeeded" || run.state === "failed";
		this.#write(solid ? "--on-bar" : "--text", taskName(run), from + 5, top + height / 2 + 1, to - from - 8);
	}

	#marks() {
		const { events, layout, span } = this.scene;
		const marks = events.flatMap((event) => markOf(event, layout)).filter(({ time }) => time >= span.from && time <= span.to);
		let free = this.left;
		for (const [i, { time, ink, label, bottom }] of marks.entries()) {
			const x = Math.round(this.x(time));
			for (let y = margin.top - 4; y < bottom; y += 5) this.#fill(ink, x, y, 1, Math.min(3, bottom - y));
			// A label stands to the right of its line, or to the left if the next line or the edge is in the way.
			const width = this.pen.measureText(label).width;
			const limit = i + 1 < marks.length ? this.x(marks[i + 1].time) - 6 : this.scene.width - 4;
			const fitsLeft = x - width >= free;
			const start = x + width > limit && fitsLeft ? x - width : Math.max(x, free);
			if (start > x + 90 || start + width > this.scene.width) continue;
			this.#write(ink, label, start, 12);
			free = start + width + 8;
		}
	}

	/** @type {(ink: string, x: number, y: number, width: number, height: number) => void} */
	#fill(ink, x, y, width, height) {
		this.#dip(ink);
		this.pen.fillRect(x, y, width, height);
	}

	/** @type {(ink: string, text: string, x: number, y: number, room?: number) => void} */
	#write(ink, text, x, y, room = Infinity) {
		let shown = text;
		for (let n = text.length - 1; n > 0 && this.pen.measureText(shown).width > room; n--) shown = `${text.slice(0, n)}…`;
		this.#dip(ink);
		this.pen.fillText(shown, x, y);
	}

	/**
	 * Setting a colour costs more than painting a bar.
	 * @param {string} ink
	 */
	#dip(ink) {
		if (ink !== this.#ink) this.pen.fillStyle = this.#resolve(ink);
		this.#ink = ink;
	}

	/** @param {string} ink A CSS variable, or "hatch". */
	#resolve(ink) {
		const known = this.#inks.get(ink) ?? (ink === "hatch" ? this.#hatch() : getComputedStyle(this.canvas).getPropertyValue(ink));
		this.#inks.set(ink, known);
		return known;
	}

	#hatch() {
		const tile = new OffscreenCanvas(6, 6);
		const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
		pen.fillStyle = this.#resolve("--bad-wash");
		pen.fillRect(0, 0, 6, 6);
		pen.fillStyle = this.#resolve("--failed");
		for (let y = 0; y < 6; y++) for (const x of [5 - y, 6 - y]) pen.fillRect(x % 6, y, 1, 1);
		return /** @type {CanvasPattern} */ (this.pen.createPattern(tile, "repeat"));
	}
}

/** @param {Run} run */
function inkOf({ state, stage }) {
	if (state === "lost") return "hatch";
	return state === "failed" || state === "killed" ? `--${state}` : stageVariable(stage);
}

/**
 * @param {MeshEvent} event
 * @param {import("./layout.js").Layout} layout
 */
function markOf({ kind, node = "", time: when }, layout) {
	const [time, name] = [Date.parse(when), legible(node)];
	const band = layout.bands.find((candidate) => candidate.name === node);
	const bottom = band ? band.top + band.height : layout.bottom;
	if (kind === "new_leader") return { time, ink: "--text", label: `new leader ${name}`, bottom: layout.bottom };
	if (kind === "node_lost") return { time, ink: "--bad", label: `node ${name} lost`, bottom };
	return kind === "node_up" ? { time, ink: "--good", label: `node ${name} up`, bottom } : [];
}
