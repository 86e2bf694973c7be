package partition

import (
	"encoding/binary"
	"slices"

	"github.com/mrmesh/mrnode/internal/engine/record"
	"github.com/mrmesh/mrnode/internal/engine/shuffle"
)

const (
	// A run is large enough for its segments to be worth a read each, and
	// otherwise small, so that it stays in cache until it is written.
	runBytesPerBucket = 32 << 10
	minRunBytes       = 2 << 20

	stagedBytes = 8 << 10
	fixedCopy   = 32

	minPage = 64
	maxPage = 8 << 10
	// A page starts with where its records end, how many they are and where the
	// bucket's next page is.
	pageHeader = 12
)

var le = binary.LittleEndian

// BufferSize returns how much memory a Buffer can put to use.
func BufferSize(buckets int) int { return max(buckets*runBytesPerBucket, minRunBytes) }

// Buffer gathers records by bucket, and writes them as a run when it is full.
type Buffer struct {
	bucketOf Func
	writer   *shuffle.Writer
	order    int

	area     []byte
	used     int
	pageSize int
	chains   []chain
	touched  []int // the buckets that have pages

	// Records are framed in a batch, which stays in cache, and scattered in a
	// tight loop, where the cache misses of many buckets overlap.
	waiting, stagedSize int
	batch               [256]staged
	staged              []byte
}

type staged struct{ bucket, size uint32 }

// chain is a bucket's list of pages. All but first describe the last page.
type chain struct{ at, limit, count, page, first uint32 }

// NewBuffer returns a buffer that keeps its records in area.
func NewBuffer(area []byte, buckets int, bucketOf Func, writer *shuffle.Writer) *Buffer {
	return &Buffer{
		bucketOf: bucketOf,
		writer:   writer,
		area:     area,
		pageSize: min(max(len(area)/buckets/8, minPage), maxPage),
		chains:   make([]chain, buckets),
		staged:   make([]byte, min(stagedBytes, len(area)/2)),
	}
}

// Add copies a record into its bucket, now or later.
func (b *Buffer) Add(key, value []byte) error {
	size := record.Size(len(key), len(value))
	if b.waiting == len(b.batch) || size > len(b.staged)-b.stagedSize {
		if err := b.scatter(); err != nil {
			return err
		}
		if size > len(b.staged) {
			return b.addLarge(key, value, size)
		}
	}
	b.batch[b.waiting] = staged{bucket: uint32(b.bucketOf(key)), size: uint32(size)}
	record.Put(b.staged[b.stagedSize:], key, value)
	b.waiting++
	b.stagedSize += size
	return nil
}

// scatter moves the batch to its buckets.
func (b *Buffer) scatter() error {
	batch, from := b.batch[:b.waiting], b.staged
	b.waiting, b.stagedSize = 0, 0
	for _, r := range batch {
		c := &b.chains[r.bucket]
		if r.size > c.limit-c.at {
			if err := b.turnPage(int(r.bucket), int(r.size)); err != nil {
				return err
			}
		}
		// Copying a fixed size needs no call, and no branches on the length.
		if to := b.area[c.at:c.limit]; r.size <= fixedCopy && len(to) >= fixedCopy && len(from) >= fixedCopy {
			*(*[fixedCopy / 2]byte)(to) = [fixedCopy / 2]byte(from)
			*(*[fixedCopy / 2]byte)(to[fixedCopy/2:]) = [fixedCopy / 2]byte(from[fixedCopy/2:])
		} else {
			copy(to, from[:r.size])
		}
		c.at += r.size
		c.count++
		from = from[r.size:]
	}
	return nil
}

func (b *Buffer) addLarge(key, value []byte, size int) error {
	bucket := b.bucketOf(key)
	if pageHeader+size > len(b.area) {
		if err := b.writeRun(); err != nil {
			return err
		}
		alone := make([]byte, size)
		record.Put(alone, key, value)
		return b.writer.Append(bucket, b.order, alone, 1)
	}
	if err := b.turnPage(bucket, size); err != nil {
		return err
	}
	c := &b.chains[bucket]
	record.Put(b.area[c.at:], key, value)
	c.at, c.count = c.at+uint32(size), 1
	return nil
}

// turnPage gives a bucket a new page, with room for a record.
func (b *Buffer) turnPage(bucket, recordSize int) error {
	size := max(b.pageSize, pageHeader+recordSize)
	if size > len(b.area)-b.used {
		if err := b.writeRun(); err != nil {
			return err
		}
	}
	c, page := &b.chains[bucket], uint32(b.used)
	if c.limit == 0 {
		c.first = page
		b.touched = append(b.touched, bucket)
	} else {
		b.closePage(c, page)
	}
	// Clearing brings the page into the cache at once, where its records would miss line by line.
	clear(b.area[b.used:][:b.pageSize])
	b.used += size
	c.page, c.at, c.limit, c.count = page, page+pageHeader, uint32(b.used), 0
	return nil
}

func (b *Buffer) closePage(c *chain, next uint32) {
	header := b.area[c.page:]
	le.PutUint32(header, c.at)
	le.PutUint32(header[4:], c.count)
	le.PutUint32(header[8:], next)
}

// SetOrder ends the run, and gives the records from now on a place in the
// order in which reducers get them.
func (b *Buffer) SetOrder(order int) error {
	err := b.Flush()
	b.order = order
	return err
}

// Flush writes what has been gathered.
func (b *Buffer) Flush() error {
	if err := b.scatter(); err != nil {
		return err
	}
	return b.writeRun()
}

func (b *Buffer) writeRun() error {
	slices.Sort(b.touched)
	for _, bucket := range b.touched {
		if err := b.writeChain(bucket); err != nil {
			return err
		}
	}
	b.touched, b.used = b.touched[:0], 0
	return nil
}

func (b *Buffer) writeChain(bucket int) error {
	c := &b.chains[bucket]
	b.closePage(c, 0)
	for page := c.first; ; page = le.Uint32(b.area[page+8:]) {
		end, count := le.Uint32(b.area[page:]), le.Uint32(b.area[page+4:])
		if err := b.writer.Append(bucket, b.order, b.area[page+pageHeader:end], int(count)); err != nil {
			return err
		}
		if page == c.page {
			*c = chain{}
			return nil
		}
	}
}
