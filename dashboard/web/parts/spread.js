// How the times of each stage's tasks are spread, which is where skew and slow nodes show.

import { h } from "../dom.js";
import { count, duration, number } from "../format.js";
import { runLink } from "../links.js";
import { runTime } from "../live.js";
import { stageColour, swatch } from "./basics.js";

/** @import {Job, Run} from "../types.js" */
/** @typedef {{stage: number, runs: Run[]}} Spread The attempts that succeeded, quickest first. */

const bins = 32;

/**
 * @param {Job} job
 * @param {Run[]} runs
 */
export function spreads(job, runs) {
	/** @type {Spread[]} */
	const all = job.stages.map((_, stage) => ({ stage, runs: [] }));
	for (const run of runs) if (run.state === "succeeded" && run.task >= 0) all[run.stage].runs.push(run);
	for (const spread of all) spread.runs.sort((a, b) => runTime(a) - runTime(b));
	return all.filter((spread) => spread.runs.length > 0);
}

/**
 * @param {Spread} spread
 * @param {number} share
 */
function quantile({ runs }, share) {
	return runs[Math.max(Math.ceil(share * runs.length) - 1, 0)];
}

/** @param {Spread} spread */
function histogram(spread) {
	const longest = Math.max(runTime(quantile(spread, 1)), 1);
	/** @type {number[]} */
	const counts = new Array(bins).fill(0);
	for (const run of spread.runs) counts[Math.min(Math.floor((bins * runTime(run)) / longest), bins - 1)]++;
	const most = Math.max(...counts);
	const bars = counts.map((n, i) =>
		h("span", {
			"--share": n > 0 ? `${Math.max(Math.round((100 * n) / most), 8)}%` : "0%",
			title: `${count(n, "task")}: ${duration((i * longest) / bins)} to ${duration(((i + 1) * longest) / bins)}`,
		}),
	);
	return h("span.histogram", { "--colour": stageColour(spread.stage), "aria-hidden": "true" }, bars);
}

/**
 * @param {Job} job
 * @returns {import("./table.js").Column<Spread>[]}
 */
export function spreadColumns(job) {
	/** @type {(share: number) => (spread: Spread) => string} */
	const time = (share) => (spread) => duration(runTime(quantile(spread, share)));
	return [
		{ name: "Stage", cell: ({ stage }) => [swatch(stage), `${stage} ${job.stages[stage].kind}`] },
		{ name: "Runs", cell: ({ runs }) => number(runs.length), style: "number minor" },
		{ name: "From 0 to the slowest", cell: (spread) => spread.runs.length > 1 && histogram(spread), style: "wide" },
		{ name: "Fastest", cell: time(0), style: "number minor" },
		{ name: "Median", cell: time(0.5), style: "number" },
		{ name: "95%", cell: time(0.95), style: "number minor" },
		{ name: "Slowest", cell: (spread) => h("a", { href: runLink(quantile(spread, 1)) }, time(1)(spread)), style: "number" },
	];
}
