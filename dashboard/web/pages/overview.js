// The first page: the mesh's health, the task stream of all jobs, and what has happened lately.

import { h } from "../dom.js";
import { live } from "../live.js";
import { awaited, panel } from "../parts/basics.js";
import { eventsPanel } from "../parts/events.js";
import { jobColumns } from "../parts/jobs.js";
import { briefColumns, health, nodeTable } from "../parts/nodes.js";
import { Table } from "../parts/table.js";
import { TaskStream } from "../stream/stream.js";

/** @import {Job, Page} from "../types.js" */

const shownJobs = 6;

/** Those that have not ended come first, and then the newest. */
function currentJobs() {
	const jobs = [...live.jobs.values()].reverse();
	return jobs.sort((a, b) => Number(Boolean(a.ended)) - Number(Boolean(b.ended))).slice(0, shownJobs);
}

/** @returns {Page} */
export function overviewPage() {
	const stream = new TaskStream();
	const nodes = nodeTable(briefColumns, 8);
	const events = eventsPanel(6);
	/** @type {Table<Job>} */
	const jobs = new Table({ key: (job) => job.id, none: "No job has run yet." });
	let runs = [...live.runs.values()];
	return {
		title: () => "Overview",
		hear(update) {
			if (update.reset || update.attempts) runs = [...live.runs.values()];
		},
		view() {
			if (!live.status && !live.problem) return awaited("");
			return [
				h("h1.unseen", {}, "Overview"),
				live.status && health(live.status),
				stream.view({ runs, events: live.events }),
				h("div.pair", {}, panel("Nodes", false, nodes()), events(live.events)),
				panel("Jobs", h("a", { href: "#/jobs" }, "All jobs"), jobs.view(jobColumns, currentJobs())),
			];
		},
		close: () => stream.close(),
	};
}
