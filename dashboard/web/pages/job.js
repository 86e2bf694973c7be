// One job: why it failed or waits, its stages, its tasks and its counters.

import { act } from "../api.js";
import { h } from "../dom.js";
import { duration, moment, number, size, taskName } from "../format.js";
import { fileLink, runLink } from "../links.js";
import { jobTime, live } from "../live.js";
import { attemptColumns } from "../parts/attempts.js";
import { awaited, figures, heading, panel, stateBadge, swatch, verbatim } from "../parts/basics.js";
import { eventsPanel } from "../parts/events.js";
import { stageGraph } from "../parts/graph.js";
import { spreadColumns, spreads } from "../parts/spread.js";
import { Table } from "../parts/table.js";
import { TaskStream } from "../stream/stream.js";
import { JobWatch } from "../watch.js";

/** @import {Job, Page, Run} from "../types.js" */
/** @typedef {{stage: number, key: string, records: number}} HeavyKey */

/** @type {import("../parts/table.js").Column<[string, number]>[]} */
const counterColumns = [
	{
		name: "Counter",
		cell: ([name, value]) => [name, name.endsWith("_bytes") && value >= 1024 && h("span.quiet", {}, ` · ${size(value)}`)],
		style: "wide prose",
	},
	{ name: "Value", cell: ([, value]) => number(value), style: "number" },
];

/** @type {import("../parts/table.js").Column<HeavyKey>[]} */
const keyColumns = [
	{ name: "Stage", cell: ({ stage }) => [swatch(stage), String(stage)] },
	{ name: "Key", cell: ({ key }) => h("code", {}, key), style: "wide prose" },
	{ name: "Records", cell: ({ records }) => number(records), style: "number" },
];

/**
 * @param {string} id
 * @returns {Page}
 */
export function jobPage(id) {
	const watch = new JobWatch(id);
	const stream = new TaskStream();
	const events = eventsPanel(10);
	/** @type {Table<import("../parts/spread.js").Spread>} */
	const times = new Table({ key: ({ stage }) => stage, none: "No task has finished.", pageSize: 12 });
	/** @type {Table<[string, number]>} */
	const counters = new Table({ key: ([name]) => name, none: "None yet.", pageSize: 20 });
	/** @type {Table<HeavyKey>} */
	const keys = new Table({ key: ({ stage, key }) => `${stage} ${key}`, none: "", pageSize: 10 });
	/** @type {Table<Run>} */
	const attempts = new Table({
		key: (run) => run.id,
		none: "No attempts: none has started, or the job is too old for the mesh to remember them.",
		text: (run) => `${taskName(run)} ${run.state} ${run.node}`,
		pageSize: 15,
	});
	return {
		title: () => watch.job?.name ?? "Job",
		hear: (update) => watch.hear(update),
		view() {
			const { job, runs } = watch;
			if (!job) return awaited(watch.error);
			const heavy = job.stages.flatMap(({ heaviest_keys = [] }, stage) => heaviest_keys.map((key) => ({ ...key, stage })));
			const happened = eventsOf(job);
			return [
				heading([["Jobs", "#/jobs"]], job.name, stateBadge(job.state), h("code.quiet", {}, job.id), !job.ended && cancelButton(job)),
				job.state === "failed" && failure(job, runs),
				summary(job, runs),
				panel("Stages", false, stageGraph(job)),
				stream.view({ runs, events: happened, job }),
				panel("Task times", false, times.view(spreadColumns(job), spreads(job, runs))),
				h(
					"div.pair",
					{},
					panel("Counters", false, counters.view(counterColumns, Object.entries(job.counters ?? {}))),
					h("div.stack", {}, events(happened), heavy.length > 0 && panel("Heaviest keys", false, keys.view(keyColumns, heavy))),
				),
				job.skipped && panel("Skipped records", false, verbatim(job.skipped.join("\n"), "log")),
				panel("Attempts", attempts.filterBox("Filter by task, state or node"), attempts.view(attemptColumns, runs)),
			];
		},
		close() {
			watch.close();
			stream.close();
		},
	};
}

/**
 * The events that the job was fetched with, and those that have come since.
 * @param {Job} job
 */
function eventsOf({ id, events = [], submitted, ended }) {
	const last = events.at(-1)?.number ?? 0;
	const [from, to] = [Date.parse(submitted), ended ? Date.parse(ended) : Infinity];
	const later = live.events.filter((event) => event.number > last && (event.job ?? id) === id);
	return events.concat(later.filter(({ time }) => Date.parse(time) >= from && Date.parse(time) <= to));
}

/** @param {Job} job */
function cancelButton({ id }) {
	const onclick = () => confirm(`Cancel job ${id}? Nothing of its output will appear.`) && act(`jobs/${id}/cancel`);
	return h("button", { onclick }, "Cancel job");
}

/**
 * @param {Job} job
 * @param {Run[]} runs
 */
function failure(job, runs) {
	const last = runs.filter((run) => run.state === "failed").sort((a, b) => b.to - a.to)[0];
	const replay =
		job.replayable &&
		h("footer", {}, h("span", {}, "To run the failed task on your machine: ", h("code", {}, `mrnode job replay ${job.id}`)));
	return panel(
		"Error",
		last && h("a", { href: runLink(last) }, `Log of ${taskName(last)} on ${last.node}`),
		verbatim(job.error, "error"),
		replay,
	);
}

/**
 * @param {Job} job
 * @param {Run[]} runs
 */
function summary(job, runs) {
	const setbacks = ["failed", "lost", "killed"].flatMap((state) => {
		const n = runs.filter((run) => run.state === state).length;
		return n > 0 ? `${number(n)} ${state}` : [];
	});
	const { output = "" } = job;
	const browsable = job.state === "succeeded" && output.startsWith("/");
	return [
		job.waiting && h("p.notice", { "data-tone": "warn" }, h("strong", {}, "Waiting:"), " ", h("span", {}, job.waiting)),
		figures([
			{ label: "Submitted", value: moment(job.submitted) },
			{ label: job.ended ? "Took" : "So far", value: duration(jobTime(job)) },
			{ label: "Attempts", value: [number(runs.length), setbacks.length > 0 && h("small", {}, `of which ${setbacks.join(", ")}`)] },
			output !== "" && { label: "Output", value: browsable ? h("a", { href: fileLink(output) }, output) : output },
		]),
	];
}
