// The columns of a list of jobs.

import { h } from "../dom.js";
import { duration, moment, number } from "../format.js";
import { jobLink } from "../links.js";
import { jobTime } from "../live.js";
import { meter, stageColour, stateBadge } from "./basics.js";

/** @import {Job} from "../types.js" */

/** @param {Job} job */
function progress({ stages }) {
	/** @param {"done" | "tasks"} field */
	const sum = (field) => number(stages.reduce((total, stage) => total + stage[field], 0));
	const parts = stages.slice(0, 24).map((stage, i) => meter(stage.done, stage.tasks, stageColour(i)));
	return [h("span.meters", {}, parts), `${sum("done")}/${sum("tasks")}`];
}

/** @param {Job} job */
function remark(job) {
	if (job.state === "failed") return h("span", { "data-tone": "bad" }, job.error.split("\n", 1)[0]);
	return job.waiting ? h("span", { "data-tone": "warn" }, job.waiting) : job.state === "succeeded" && job.output && `→ ${job.output}`;
}

/** @type {import("./table.js").Column<Job>[]} */
export const jobColumns = [
	{ name: "Job", cell: (job) => h("a", { href: jobLink(job.id) }, job.name), order: (job) => job.name, style: "name" },
	{ name: "ID", cell: (job) => h("code", {}, job.id), style: "quiet minor" },
	{ name: "State", cell: (job) => stateBadge(job.state), order: (job) => job.state, style: "state" },
	{ name: "Tasks", cell: progress, style: "minor" },
	{ name: "Submitted", cell: (job) => moment(job.submitted), order: (job) => Date.parse(job.submitted), style: "number minor" },
	{ name: "Took", cell: (job) => duration(jobTime(job)), order: jobTime, style: "number" },
	{ name: "Outcome", cell: remark, style: "wide quiet minor" },
];
