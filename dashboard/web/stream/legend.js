// Says what the colours of the bars in view mean.

import { h } from "../dom.js";
import { stageColours, swatch } from "../parts/basics.js";

/**
 * @param {import("../types.js").Job[]} jobs
 * @param {import("../types.js").Run[]} runs
 * @param {import("./span.js").Span} span
 */
export function legend(jobs, runs, { from, to }) {
	const inView = runs.filter((run) => run.to >= from && run.from <= to);
	const ids = new Set(inView.map((run) => run.job));
	const stages = jobs.filter((job) => ids.has(job.id)).map((job) => job.stages);
	const most = stages.reduce((count, list) => Math.max(count, list.length), 0);
	const agreed = stages.every((list) => list.length === most && list.every((stage, i) => stage.kind === stages[0][i].kind));
	/** @param {number} i */
	const label = (i) => {
		if (i + stageColours < most) return `stage ${i}, ${i + stageColours}${i + 2 * stageColours < most ? "…" : ""}`;
		return agreed && most <= stageColours ? `${i} ${stages[0][i].kind}` : `stage ${i}`;
	};
	const states = ["failed", "lost", "killed"].filter((state) => inView.some((run) => run.state === state));
	return h(
		"span.legend",
		{},
		Array.from({ length: Math.min(most, stageColours) }, (_, i) => h("span", {}, swatch(i), label(i))),
		states.map((state) => h("span", {}, h(`span.swatch.${state}`), state)),
	);
}
