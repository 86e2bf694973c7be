// One attempt: its error, what it printed, and the other attempts at the same task.

import { Resource } from "../api.js";
import { h } from "../dom.js";
import { duration, moment, size, taskName } from "../format.js";
import { jobLink } from "../links.js";
import { runTime } from "../live.js";
import { attemptColumns } from "../parts/attempts.js";
import { awaited, empty, figures, heading, panel, stateBadge, swatch, verbatim } from "../parts/basics.js";
import { Table } from "../parts/table.js";
import { JobWatch } from "../watch.js";

/** @import {Excerpt, Page, Run} from "../types.js" */

/**
 * @param {string} jobID
 * @param {string} id
 * @returns {Page}
 */
export function attemptPage(jobID, id) {
	const watch = new JobWatch(jobID);
	const find = () => watch.runs.find((run) => String(run.id) === id);
	/** @type {Table<Run>} */
	const others = new Table({ key: (run) => run.id, none: "" });
	/** @type {Resource<Excerpt>} */
	const log = new Resource();
	/** @type {Run["state"] | undefined} The attempt's state when its log was last asked for. */
	let loggedState;
	/** @param {Run} run */
	const loadLog = (run) => {
		loggedState = run.state;
		log.load(`jobs/${run.job}/logs/${run.id}?node=${encodeURIComponent(run.node_id)}`);
	};
	return {
		title: () => {
			const run = find();
			return run ? taskName(run) : "Attempt";
		},
		hear(update) {
			watch.hear(update);
			const run = find();
			if (run && (!run.end || log.error) && log.olderThan(1500)) loadLog(run);
		},
		view() {
			const { job, runs } = watch;
			const run = find();
			if (!job) return awaited(watch.error);
			if (!run) return awaited(`Job ${job.id} has no attempt ${id} that the mesh remembers.`);
			if (run.state !== loggedState) loadLog(run);
			const siblings = runs.filter((other) => other.stage === run.stage && other.task === run.task);
			return [
				heading(
					[
						["Jobs", "#/jobs"],
						[job.name, jobLink(job.id)],
					],
					taskName(run),
					stateBadge(run.state),
					h("code.quiet", {}, `attempt ${id}`),
				),
				facts(run),
				run.error && panel("Error", false, verbatim(run.error, "error")),
				run.status && panel("Status", false, verbatim(run.status, "log")),
				logPanel(log),
				siblings.length > 1 && panel("Attempts at this task", false, others.view(attemptColumns, siblings)),
			];
		},
		close() {
			watch.close();
			log.close();
		},
	};
}

/** @param {Run} run */
function facts(run) {
	return figures([
		{ label: "Stage", value: [swatch(run.stage), String(run.stage)] },
		{ label: "Node", value: [run.node, run.local && h("small", {}, "holds the input")] },
		{ label: "Started", value: moment(run.from) },
		{ label: run.end ? "Took" : "So far", value: duration(runTime(run)) },
		run.bytes > 0 && { label: "Input", value: size(run.bytes) },
	]);
}

/** @param {Resource<Excerpt>} log */
function logPanel({ value, error }) {
	if (!value) return panel("Log", false, awaited(error));
	const note = error || (value.from > 0 && `The last ${size(value.to - value.from)} of ${size(value.to)}; mrnode job logs prints it all`);
	return panel("Log", h("span.quiet", {}, note), value.text ? verbatim(value.text, "log") : empty("The attempt has printed nothing."));
}
