package tracker

import "github.com/mrmesh/mrnode/internal/base/wire"

// Upload is a part that waits in S3, out of sight. It is an s3store.Upload.
type Upload struct {
	URL, ID string
	Writer  string
	Size    int64
	ETags   []string
}

// Closing is how a job will end once its S3Output has been published, for
// Succeeded, or cleared. Its winners no longer change, so any leader can do that.
type Closing struct {
	State   JobState
	Reason  string
	Culprit AttemptID
}

// Close reports the work that a job's Closing called for.
type Close struct {
	Job string
	// State is that of the Closing, so that a late report cannot pass for a newer one.
	State JobState
	// Failure says why the work could not be done. A job that could not be
	// published goes on to be cleared.
	Failure string
}

func (c change) close(cmd *Close) error {
	job := c.jobs[cmd.Job]
	if job == nil || job.Closing == nil || job.Closing.State != cmd.State {
		return errStale
	}
	closing := *job.Closing
	switch {
	case cmd.Failure != "" && closing.State == Succeeded:
		job.Closing = &Closing{State: Failed, Reason: cmd.Failure}
		return nil
	case cmd.Failure != "" && cmd.Failure != closing.Reason:
		closing.Reason += "\nIts unfinished output may be left in S3: " + cmd.Failure
	}
	job.Closing, job.Culprit = nil, closing.Culprit
	c.conclude(job, closing.State, closing.Reason)
	return nil
}

// answer replies to a Stop that comes too late to change anything.
func (c *Closing) answer(job string, asked JobState) error {
	switch c.State {
	case asked:
		return nil
	case Succeeded:
		return wire.Errorf(wire.Failed, "it is too late to stop job %s: its output is being published", job)
	}
	return wire.Errorf(wire.Failed, "job %s is already ending: it is %s", job, c.State)
}

func (c *Closing) describe() string {
	switch {
	case c == nil:
		return ""
	case c.State == Succeeded:
		return "its output is being published in S3"
	}
	return "its unfinished output is being cleared from S3"
}

// Uploads returns the parts that a closing job is to publish, or all that it is to clear.
func (j *Job) Uploads() (uploads []Upload) {
	if j.Closing.State == Succeeded {
		for _, winner := range j.parts() {
			uploads = append(uploads, *winner.Part.Upload)
		}
		return uploads
	}
	for _, stage := range j.Stages {
		for t := range stage.Tasks {
			if winner := stage.Tasks[t].Winner; winner != nil && winner.Part != nil {
				uploads = append(uploads, *winner.Part.Upload)
			}
		}
	}
	return uploads
}
