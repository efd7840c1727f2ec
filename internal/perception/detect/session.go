//nolint:gosec // a C library takes addresses, and calls.do keeps what they point to in place
package detect

import (
	"errors"
	"runtime"
	"unsafe"
)

const (
	float32Type = 1
	logFatal    = 4 // its errors come back to us, and must not go to a terminal as well
	maxRank     = 16
)

type tensor struct {
	shape []int64
	data  []float32
}

// session is a loaded model, of which the first input and the first output are used.
type session struct {
	lib                   *library
	env, handle, memory   uintptr
	inputName, outputName *byte
	inputShape            []int64
	takesFloats           bool
	// names is what the model's metadata holds under that key.
	names string
}

func (l *library) open(model []byte, threads int) (*session, error) {
	s, c := &session{lib: l}, calls{lib: l}
	var options uintptr
	defer l.release(releaseSessionOptions, &options)
	c.do(createEnv, logFatal, uintptr(unsafe.Pointer(cString("mavgate"))), uintptr(unsafe.Pointer(&s.env)))
	c.do(disableTelemetryEvents, s.env)
	c.do(createCPUMemoryInfo, 0, 0, uintptr(unsafe.Pointer(&s.memory)))
	c.do(createSessionOptions, uintptr(unsafe.Pointer(&options)))
	c.do(setIntraOpNumThreads, options, uintptr(threads))
	c.do(addSessionConfigEntry, options, uintptr(unsafe.Pointer(cString("session.intra_op.allow_spinning"))), uintptr(unsafe.Pointer(cString("0"))))
	c.do(createSessionFromArray, s.env, uintptr(unsafe.Pointer(unsafe.SliceData(model))), uintptr(len(model)), options, uintptr(unsafe.Pointer(&s.handle)))
	if s.describe(&c); c.err != nil {
		s.close()
		return nil, c.err
	}
	return s, nil
}

func (s *session) describe(c *calls) {
	var allocator, text, typeInfo, tensorInfo, metadata uintptr
	defer s.lib.release(releaseTypeInfo, &typeInfo)
	defer s.lib.release(releaseModelMetadata, &metadata)
	take := func() string {
		taken := goString(text)
		if text != 0 {
			c.do(allocatorFree, allocator, text)
		}
		text = 0
		return taken
	}
	c.do(getDefaultAllocator, uintptr(unsafe.Pointer(&allocator)))
	c.do(sessionGetInputName, s.handle, 0, allocator, uintptr(unsafe.Pointer(&text)))
	s.inputName = cString(take())
	c.do(sessionGetOutputName, s.handle, 0, allocator, uintptr(unsafe.Pointer(&text)))
	s.outputName = cString(take())
	c.do(sessionGetModelMetadata, s.handle, uintptr(unsafe.Pointer(&metadata)))
	c.do(modelMetadataLookupCustomString, metadata, allocator, uintptr(unsafe.Pointer(cString("names"))), uintptr(unsafe.Pointer(&text)))
	s.names = take()
	c.do(sessionGetInputTypeInfo, s.handle, 0, uintptr(unsafe.Pointer(&typeInfo)))
	if c.do(castTypeInfoToTensorInfo, typeInfo, uintptr(unsafe.Pointer(&tensorInfo))); tensorInfo != 0 {
		s.inputShape, s.takesFloats = shapeOf(c, tensorInfo)
	}
}

func shapeOf(c *calls, info uintptr) (shape []int64, floats bool) {
	var element int32
	var rank uintptr
	shape = make([]int64, maxRank)
	c.do(getTensorElementType, info, uintptr(unsafe.Pointer(&element)))
	c.do(getDimensionsCount, info, uintptr(unsafe.Pointer(&rank)))
	c.do(getDimensions, info, uintptr(unsafe.Pointer(&shape[0])), min(rank, maxRank))
	return shape[:min(rank, maxRank)], element == float32Type
}

// run lends the output to use, which must not keep its data.
func (s *session) run(in tensor, use func(tensor) error) error {
	var pinned runtime.Pinner
	pinned.Pin(&in.data[0]) // the runtime holds it from one call to the next
	defer pinned.Unpin()
	var input, output, info, data uintptr
	defer s.lib.release(releaseValue, &input)
	defer s.lib.release(releaseValue, &output)
	defer s.lib.release(releaseTensorTypeAndShapeInfo, &info)

	c := calls{lib: s.lib}
	c.do(createTensorWithData, s.memory, uintptr(unsafe.Pointer(&in.data[0])), uintptr(4*len(in.data)),
		uintptr(unsafe.Pointer(&in.shape[0])), uintptr(len(in.shape)), float32Type, uintptr(unsafe.Pointer(&input)))
	c.do(runSession, s.handle, 0, uintptr(unsafe.Pointer(&s.inputName)), uintptr(unsafe.Pointer(&input)), 1,
		uintptr(unsafe.Pointer(&s.outputName)), 1, uintptr(unsafe.Pointer(&output)))
	c.do(getTensorTypeAndShape, output, uintptr(unsafe.Pointer(&info)))
	shape, floats := shapeOf(&c, info)
	if c.do(getTensorMutableData, output, uintptr(unsafe.Pointer(&data))); c.err != nil {
		return c.err
	}
	if !floats {
		return errors.New("its output is not of float32; export it without half precision")
	}
	size := int64(1)
	for _, n := range shape {
		size *= n
	}
	return use(tensor{shape, unsafe.Slice(pointer[float32](data), size)})
}

func (s *session) close() {
	s.lib.release(releaseSession, &s.handle)
	s.lib.release(releaseMemoryInfo, &s.memory)
	s.lib.release(releaseEnv, &s.env)
}
