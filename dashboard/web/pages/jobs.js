// Every job that the mesh remembers.

import { h } from "../dom.js";
import { live } from "../live.js";
import { awaited, panel } from "../parts/basics.js";
import { jobColumns } from "../parts/jobs.js";
import { Table } from "../parts/table.js";

/** @returns {import("../types.js").Page} */
export function jobsPage() {
	/** @type {Table<import("../types.js").Job>} */
	const table = new Table({ key: (job) => job.id, none: "No job has run yet.", text: (job) => `${job.name} ${job.id} ${job.state}` });
	return {
		title: () => "Jobs",
		view() {
			if (!live.status) return awaited("");
			const jobs = [...live.jobs.values()].reverse();
			return [h("h1.unseen", {}, "Jobs"), panel("Jobs", table.filterBox("Filter by name, ID or state"), table.view(jobColumns, jobs))];
		},
	};
}
