package s3store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/mrmesh/mrnode/internal/base/wire"
)

const (
	// claimName is the object by which a job keeps other jobs, of any mesh or
	// machine, away from its prefix. Every open upload of a part there is
	// therefore its own, or a dead job's.
	claimName    = "_mrnode-claim"
	claimVersion = 1
	maxClaimSize = 4 << 10

	// RenewEvery is how often a job must renew its claim.
	RenewEvery = 10 * time.Second
	// claimLife is how long after its last renewal another job may take a claim over.
	claimLife = time.Minute
)

// phase says how far the job that has a claim has got.
type phase string

const (
	writing phase = "writing" // its attempts may add uploads
	closing phase = "closing" // it is being published or abandoned
	// broken marks parts without _SUCCESS as a job's, and keeps nobody away.
	broken phase = "broken"
)

// claim is the content of the claim and, without a phase, of _SUCCESS.
type claim struct {
	Version int    `json:"version"`
	Job     string `json:"job"`
	Phase   phase  `json:"phase,omitempty"`
	// Nonce gives each write an ETag of its own, for conditional requests to go by.
	Nonce string `json:"nonce"`

	etag string // empty if there is no claim
	// age goes by the server's clock alone.
	age time.Duration
}

func (o *Output) signature(p phase) []byte {
	text, _ := json.Marshal(claim{Version: claimVersion, Job: o.Job, Phase: p, Nonce: rand.Text()}) // plain data
	return text
}

func (o *Output) readClaim(ctx context.Context) (c claim, err error) {
	url := o.url(claimName)
	bucket, key := splitURL(url)
	body, info, header, err := o.Store.core.GetObject(ctx, bucket, key, minio.GetObjectOptions{})
	if hasCode(err, minio.NoSuchKey) {
		return c, nil
	} else if err != nil {
		return c, o.Store.explain("read", url, err)
	}
	defer body.Close()
	text, err := io.ReadAll(io.LimitReader(body, maxClaimSize))
	if err != nil {
		return c, o.Store.explain("read", url, err)
	}
	if json.Unmarshal(text, &c) != nil || c.Version != claimVersion {
		return c, wire.Errorf(wire.Failed, "%s is not of version %d; a newer mrnode may have written it", url, claimVersion)
	}
	if now, err := http.ParseTime(header.Get("Date")); err == nil {
		c.age = now.Sub(info.LastModified)
	}
	c.etag = info.ETag
	return c, nil
}

// changeClaim writes the job's claim in the phase that decide returns for the present one.
func (o *Output) changeClaim(ctx context.Context, decide func(claim) (phase, error)) error {
	for range triesPerRequest {
		present, err := o.readClaim(ctx)
		if err != nil {
			return err
		}
		next, err := decide(present)
		if err != nil {
			return err
		}
		options := minio.PutObjectOptions{ContentType: "application/json"}
		if present.etag == "" {
			options.SetMatchETagExcept("*")
		} else {
			options.SetMatchETag(present.etag)
		}
		err = o.Store.putSmall(ctx, o.url(claimName), o.signature(next), options)
		if !hasCode(err, minio.PreconditionFailed, minio.NoSuchKey, "ConditionalRequestConflict") {
			return o.Store.explain("write in", o.URL, err)
		}
	}
	return wire.Errorf(wire.Unavailable, "%s keeps changing", o.url(claimName))
}

// checkFree refuses a claim that another job keeps alive.
func (o *Output) checkFree(c claim) error {
	if c.etag == "" || c.Job == o.Job || c.Phase == broken || c.age >= claimLife {
		return nil
	}
	return wire.Errorf(wire.Exists, "job %s is writing %s; if it was killed, the prefix is free again in %v", c.Job, o.URL, claimLife-max(c.age, 0))
}

// checkHeld refuses any claim but the job's own.
func (o *Output) checkHeld(c claim) error {
	switch {
	case c.etag == "":
		return wire.Errorf(wire.NotFound, "the job's claim on %s is gone: %s was deleted, or this machine's S3 endpoint is not the client's", o.URL, claimName)
	case c.Job != o.Job:
		return wire.Errorf(wire.NotFound, "job %s took %s over while this one was out of touch", c.Job, o.URL)
	}
	return nil
}

// Claim reserves the prefix for the job, which must then call Renew until it
// calls Publish or Abandon.
func (o *Output) Claim(ctx context.Context) error {
	if err := o.Check(ctx); err != nil {
		return err
	}
	return o.changeClaim(ctx, func(c claim) (phase, error) { return writing, o.checkFree(c) })
}

// Unclaim undoes Claim for a job that did not start. A leader that has got to closing it all the same is left alone.
func (o *Output) Unclaim(ctx context.Context) error {
	if c, err := o.readClaim(ctx); err != nil || c.Job != o.Job || c.Phase != writing {
		return err
	}
	return o.Abandon(ctx, nil, func(context.Context) error { return nil })
}

// checkAbove refuses a prefix within one that a job is writing.
func (o *Output) checkAbove(ctx context.Context) error {
	above := *o
	for strings.Count(above.URL, "/") > strings.Count(Scheme, "/")+1 {
		above.URL = above.URL[:strings.LastIndexByte(above.URL, '/')]
		// The credentials may well reach no further than the output.
		if c, err := above.readClaim(ctx); err == nil && above.checkFree(c) != nil {
			return above.checkFree(c)
		}
	}
	return nil
}

// Renew keeps the claim alive. An error of kind wire.NotFound says that it is lost.
func (o *Output) Renew(ctx context.Context) error {
	return o.changeClaim(ctx, func(c claim) (phase, error) { return c.Phase, o.checkHeld(c) })
}

func (o *Output) enter(ctx context.Context, next phase) error {
	return o.changeClaim(ctx, func(c claim) (phase, error) { return next, o.checkHeld(c) })
}

func (o *Output) release(ctx context.Context) error {
	c, err := o.readClaim(ctx)
	if err != nil || c.Job != o.Job {
		return err
	}
	return o.Store.removeAsSeen(ctx, Object{URL: o.url(claimName), ETag: c.etag})
}
