// The task stream: a row for each slot, grouped by node, with a bar for each attempt.

import { element, h, render } from "../dom.js";
import { clock, count, duration, size, taskName } from "../format.js";
import { runLink } from "../links.js";
import { live, nodes, runTime } from "../live.js";
import { empty, panel, stateBadge, swatch } from "../parts/basics.js";
import { redraw } from "../redraw.js";
import { attachInput } from "./input.js";
import { layOut } from "./layout.js";
import { legend } from "./legend.js";
import { Painter } from "./paint.js";
import { confined, latestSpell, spanOf, zoomed } from "./span.js";

/** @import {Job, MeshEvent, Run} from "../types.js" */
/** @import {Span} from "./span.js" */
/** @typedef {{run: Run, row: import("./layout.js").Row}} Pick */
/** @typedef {{runs: Run[], events: MeshEvent[], job?: Job}} Source Without a job, the stream is that of the whole mesh. */

const help = "Drag to pan, Ctrl and wheel to zoom. Keys: arrows pick, Shift and arrows pan, + − 0 zoom, Enter opens.";
const example = "seq 200000 > numbers.txt\nmrnode stream -i numbers.txt --split-size 16KiB --mapper 'sleep 1; cat' --reducer 'wc -l'";
const darkness = matchMedia("(prefers-color-scheme: dark)");

export class TaskStream {
	painter = new Painter(element("canvas", { tabindex: 0, role: "application", "aria-label": `Task stream. ${help}` }));
	/** @type {Pick | undefined} */
	picked;

	#frame = element("div", { class: "stream" });
	#overlay = element("div", { "aria-live": "polite" });
	#resizes = new ResizeObserver(([entry]) => this.#resize(entry.contentRect.width));
	#width = 0;
	/** @type {Source} */
	#source = { runs: [], events: [] };
	#layout = layOut([], []);
	#laidOutFor = "";
	/** All that there is to see, and what is shown until the user chooses. */
	#bounds = { from: 0, to: 1 };
	#usual = this.#bounds;
	/** @type {Span | undefined} */
	#chosen;
	#painted = "";
	#due = false;

	constructor() {
		this.#frame.append(this.painter.canvas, this.#overlay);
		this.#resizes.observe(this.#frame);
		darkness.addEventListener("change", this.#recolour);
		attachInput(this);
	}

	close() {
		this.#resizes.disconnect();
		darkness.removeEventListener("change", this.#recolour);
	}

	/** @param {Source} source Its `runs` must be another array whenever an attempt has changed. */
	view(source) {
		const { runs, events, job } = source;
		const title = "Task stream";
		if (runs.length === 0) return panel(title, false, job ? empty("There are no attempts to show.") : invitation());
		const jobs = job ? [job] : [...live.jobs.values()];
		this.#usual = spanOf(latestSpell(jobs, live.now), events, live.now);
		const earliest = runs.reduce((first, run) => Math.min(first, run.from), this.#usual.from);
		this.#bounds = { from: earliest, to: this.#usual.to };
		this.#arrange(source);
		this.#paint();
		return panel(
			title,
			[legend(jobs, runs, this.span), this.#buttons()],
			this.#frame,
			h("footer.minor", {}, h("span", {}, count(runs.length, "attempt")), help),
		);
	}

	get span() {
		return this.#chosen ?? this.#usual;
	}

	/** @param {Span | undefined} span Undefined goes back to following the work. */
	show(span) {
		const followed = !this.#chosen;
		this.#chosen = span && confined(span, this.#bounds);
		if (followed !== !span) redraw();
		this.#paintSoon();
	}

	/**
	 * @param {number} factor
	 * @param {number} [pivot]
	 */
	zoom(factor, pivot) {
		const { span, picked } = this;
		this.show(zoomed(span, factor, pivot ?? (picked ? this.middleOf(picked.run) : (span.from + Math.min(span.to, live.now)) / 2)));
	}

	/** @param {Run} run */
	middleOf(run) {
		return run.from + runTime(run) / 2;
	}

	/** @param {Pick | undefined} pick */
	pick(pick) {
		if (pick?.run === this.picked?.run) return;
		this.picked = pick;
		this.#paintSoon();
	}

	open() {
		if (this.picked) location.hash = runLink(this.picked.run);
	}

	/** @param {Source} source */
	#arrange(source) {
		const shape = JSON.stringify(nodes().map(({ name, slots }) => [name, slots]));
		if (source.runs !== this.#source.runs || shape !== this.#laidOutFor) {
			this.#layout = layOut(source.runs, nodes());
			this.#laidOutFor = shape;
			this.#painted = "";
			const id = this.picked?.run.id;
			this.picked =
				id === undefined
					? undefined
					: this.#layout.rows.flatMap((row) => row.runs.filter((run) => run.id === id).map((run) => ({ run, row })))[0];
		}
		this.#source = source;
	}

	/** @param {number} width */
	#resize(width) {
		this.#width = Math.floor(width);
		this.#paintSoon();
	}

	#recolour = () => {
		this.painter.forgetColours();
		this.#painted = "";
		this.#paintSoon();
	};

	#paintSoon() {
		if (this.#due) return;
		this.#due = true;
		requestAnimationFrame(() => {
			this.#due = false;
			this.#paint();
		});
	}

	#paint() {
		if (this.#width === 0) return;
		const { events, job } = this.#source;
		const { span } = this;
		const now = Math.min(live.now, span.to);
		const looks = [span.from, span.to, now, events.length, this.#width, devicePixelRatio].join();
		if (looks !== this.#painted) {
			this.#painted = looks;
			this.painter.paint({ layout: this.#layout, span, events, now, width: this.#width, origin: job && Date.parse(job.submitted) });
		}
		render(this.#overlay, this.picked && this.#details(this.picked));
	}

	#buttons() {
		return h(
			"span.controls",
			{},
			h("button", { onclick: () => this.zoom(2), "aria-label": "Zoom out" }, "−"),
			h("button", { onclick: () => this.zoom(1 / 2), "aria-label": "Zoom in" }, "+"),
			!this.#source.job && h("button", { onclick: () => this.show(this.#bounds) }, "All"),
			h("button", { onclick: () => this.show(undefined), "aria-pressed": String(!this.#chosen) }, this.#source.job ? "Fit" : "Latest"),
		);
	}

	/** @param {Pick} pick */
	#details({ run, row }) {
		if (run.to < this.span.from || run.from > this.span.to) return false;
		const { from, to } = this.painter.extent(run);
		const job = this.#source.job ?? live.jobs.get(run.job);
		const facts = [
			`${duration(runTime(run))} from ${clock(run.from)}`,
			`on ${run.node}`,
			run.local && "local",
			run.bytes > 0 && size(run.bytes),
		];
		const place = { "--x": `${from}px`, "--y": `${row.top}px`, "--width": `${to - from}px`, "--height": `${row.height}px` };
		return [
			h("div.outline", place),
			h(
				"div.tip",
				place,
				h("p", {}, h("strong", {}, swatch(run.stage), taskName(run)), stateBadge(run.state)),
				h("p", {}, facts.filter(Boolean).join(" · ")),
				h("p.quiet", {}, [job?.name, `stage ${run.stage}`, job?.stages[run.stage]?.steps].filter(Boolean).join(" · ")),
				(run.error || run.status) &&
					h("p", { "data-tone": run.error && "bad" }, (run.error || run.status || "").split("\n", 1)[0].slice(0, 200)),
			),
		];
	}
}

function invitation() {
	return [
		empty(
			"Tasks appear here as they run.",
			live.processes && " Paste the export lines of mrnode dev into a terminal, start this slow job there, and kill a node under it:",
		),
		live.processes && h("pre.example", { tabindex: 0 }, example),
	];
}
