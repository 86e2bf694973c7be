// A job's stages as a graph: each stands one column to the right of the last that it reads.

import { h } from "../dom.js";
import { duration, number, size } from "../format.js";
import { live } from "../live.js";
import { meter, stageColour, swatch } from "./basics.js";

/** @import {Job, Stage} from "../types.js" */

const box = { width: 248, height: 92, across: 292, down: 108 };

/** @typedef {{column: number, row: number}} Place */

/**
 * Stages read only earlier ones, so one pass places them. An edge that skips columns keeps its row in them free.
 * @param {Stage[]} stages
 */
function place(stages) {
	/** @type {number[]} */
	const columns = [];
	const lastReader = stages.map(() => 0);
	for (const { inputs = [] } of stages) {
		const column = Math.max(-1, ...inputs.map((input) => columns[input])) + 1;
		for (const input of inputs) lastReader[input] = Math.max(lastReader[input], column);
		columns.push(column);
	}
	/** @type {number[]} For each row, the first column that is free. */
	const freeFrom = [];
	return columns.map((column, i) => {
		const free = freeFrom.findIndex((first) => first <= column);
		const row = free < 0 ? freeFrom.length : free;
		freeFrom[row] = Math.max(column + 1, lastReader[i]);
		return { column, row };
	});
}

/**
 * @param {Place} from
 * @param {Place} to
 */
function edge(from, to) {
	const [y0, y1] = [from, to].map(({ row }) => row * box.down + box.height / 2);
	const end = to.column * box.across - 2;
	const bend = end - (box.across - box.width) + 2;
	const middle = (bend + end) / 2 - 3;
	return h("path", {
		d: `M${from.column * box.across + box.width} ${y0}H${bend}C${middle} ${y0} ${middle} ${y1} ${end - 6} ${y1}h6m-5 -4l5 4l-5 4`,
	});
}

/**
 * @param {Job} job
 * @param {number} index
 * @param {Place} at
 */
function card(job, index, at) {
	const stage = job.stages[index];
	const end = stage.end ?? job.ended;
	const facts = [
		stage.start && duration((end ? Date.parse(end) : live.now) - Date.parse(stage.start)),
		stage.bytes > 0 && size(stage.bytes),
		stage.running > 0 && `${stage.running} running`,
		stage.running === 0 && stage.local > 0 && stage.done > 0 && `${Math.round((100 * stage.local) / stage.done)}% local`,
	];
	const tasks = stage.tasks > 0 && `${number(stage.done)}/${number(stage.tasks)}`;
	return h(
		"li",
		{ "--x": `${at.column * box.across}px`, "--y": `${at.row * box.down}px` },
		h("p", {}, h("strong", {}, swatch(index), `${index} ${stage.kind}`), h("span", {}, tasks)),
		stage.inputs && h("span.unseen", {}, `reads stage ${stage.inputs.join(" and ")}`),
		h("code", { title: stage.steps }, stage.steps),
		meter(stage.done, stage.tasks, stageColour(index)),
		h("p.quiet", {}, facts.filter(Boolean).join(" · ") || (stage.done === 0 && "not started")),
	);
}

/** @param {Job} job */
export function stageGraph(job) {
	const places = place(job.stages);
	const width = Math.max(...places.map((at) => at.column)) * box.across + box.width;
	const height = Math.max(...places.map((at) => at.row)) * box.down + box.height;
	const edges = job.stages.map(({ inputs = [] }, i) => inputs.map((input) => edge(places[input], places[i])));
	return h(
		"div.scroll",
		{},
		h(
			"div.graph",
			{ "--box-width": `${box.width}px`, "--box-height": `${box.height}px` },
			h("svg", { width, height, "aria-hidden": "true" }, edges),
			h(
				"ol",
				{},
				places.map((at, i) => card(job, i, at)),
			),
		),
	);
}
