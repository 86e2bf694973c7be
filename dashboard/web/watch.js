// One job in full. Its progress and attempts follow the live state, so that it is fetched again only for its counters.

import { Resource } from "./api.js";
import { live, toRun } from "./live.js";

/** @import {Job, Run, Update} from "./types.js" */

const refetchAfter = 5000;

export class JobWatch {
	/** @type {Resource<Job>} */
	#fetched = new Resource();
	/** @type {{from: Job, runs: Run[]} | undefined} */
	#merged;

	/** @param {string} id As it is in the page's address. */
	constructor(id) {
		this.path = `jobs/${id}`;
		this.#load();
	}

	get error() {
		return this.#fetched.error;
	}

	/** @returns {Job | undefined} */
	get job() {
		const job = this.#fetched.value;
		const latest = job && !job.ended && live.jobs.get(job.id);
		return latest ? { ...latest, counters: job.counters, skipped: job.skipped, events: job.events } : job;
	}

	/** The same array until an attempt changes. */
	get runs() {
		const job = this.#fetched.value;
		if (!job) return [];
		if (this.#merged?.from !== job) this.#merged = { from: job, runs: merge(job) };
		return this.#merged.runs;
	}

	/** @param {Update} update */
	hear(update) {
		const job = this.#fetched.value;
		if (job?.ended) return;
		if (update.attempts?.some((attempt) => attempt.job === job?.id)) this.#merged = undefined;
		// A large job is costly for the leader to describe, so it is asked less often.
		if (this.#fetched.olderThan(job && !this.#behind() ? refetchAfter + (job.attempts?.length ?? 0) : 0)) this.#load();
	}

	/** Says that the job has ended since it was fetched. */
	#behind() {
		const job = this.#fetched.value;
		return job !== undefined && !job.ended && live.jobs.get(job.id)?.ended !== undefined;
	}

	async #load() {
		if ((await this.#fetched.load(this.path)) && this.#behind()) this.#fetched.load(this.path);
	}

	close() {
		this.#fetched.close();
	}
}

/** @param {Job} job */
function merge(job) {
	const runs = new Map((job.attempts ?? []).map((attempt) => [attempt.id, toRun(attempt, job.id)]));
	if (!job.ended) {
		for (const run of live.runs.values()) if (run.job === job.id && (run.end || !runs.get(run.id)?.end)) runs.set(run.id, run);
	}
	return [...runs.values()];
}
