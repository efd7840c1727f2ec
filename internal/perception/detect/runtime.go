package detect

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unsafe"
)

// apiVersion is that of ONNX Runtime 1.11. Every later release serves it too.
const apiVersion = 11

// function is a place in the OrtApi table of onnxruntime_c_api.h, to which releases only append.
type function int

const (
	getErrorMessage                 function = 2
	createEnv                       function = 3
	disableTelemetryEvents          function = 6
	createSessionFromArray          function = 8
	runSession                      function = 9
	createSessionOptions            function = 10
	setIntraOpNumThreads            function = 24
	sessionGetInputTypeInfo         function = 33
	sessionGetInputName             function = 36
	sessionGetOutputName            function = 37
	createTensorWithData            function = 49
	getTensorMutableData            function = 51
	castTypeInfoToTensorInfo        function = 55
	getTensorElementType            function = 60
	getDimensionsCount              function = 61
	getDimensions                   function = 62
	getTensorTypeAndShape           function = 65
	createCPUMemoryInfo             function = 69
	allocatorFree                   function = 76
	getDefaultAllocator             function = 78
	releaseEnv                      function = 92
	releaseStatus                   function = 93
	releaseMemoryInfo               function = 94
	releaseSession                  function = 95
	releaseValue                    function = 96
	releaseTypeInfo                 function = 98
	releaseTensorTypeAndShapeInfo   function = 99
	releaseSessionOptions           function = 100
	sessionGetModelMetadata         function = 111
	modelMetadataLookupCustomString function = 116
	releaseModelMetadata            function = 118
	addSessionConfigEntry           function = 130
)

// library is the table of a loaded ONNX Runtime, which stays loaded.
type library [addSessionConfigEntry + 1]uintptr

func loadRuntime(path string) (*library, error) {
	name := cmp.Or(map[string]string{"darwin": "libonnxruntime.dylib", "windows": "onnxruntime.dll"}[runtime.GOOS], "libonnxruntime.so")
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = libraryIn(path, name)
	}
	entry, err := findSymbol(cmp.Or(path, name), "OrtGetApiBase")
	if err != nil {
		return nil, fmt.Errorf("ONNX Runtime cannot be loaded: %w; install it, and give --onnx-runtime the path of %s", err, name)
	}
	base := pointer[[2]uintptr](invoke(entry)) // GetApi and GetVersionString
	lib := pointer[library](invoke(base[0], apiVersion))
	if lib == nil {
		return nil, fmt.Errorf("ONNX Runtime %s is too old; install 1.%d or later", goString(invoke(base[1])), apiVersion)
	}
	return lib, nil
}

// libraryIn searches an unpacked release, a conda environment or Python's package, where the name may hold a version.
func libraryIn(dir, name string) string {
	stem, _, _ := strings.Cut(name, ".")
	for _, sub := range []string{"", "lib", "capi"} {
		entries, _ := os.ReadDir(filepath.Join(dir, sub))
		for _, e := range entries {
			if strings.HasPrefix(e.Name(), stem+".") && strings.Contains(e.Name(), filepath.Ext(name)) {
				return filepath.Join(dir, sub, e.Name())
			}
		}
	}
	return filepath.Join(dir, name)
}

// calls is a series of calls, which ends at the first that fails.
type calls struct {
	lib *library
	err error
}

//go:uintptrescapes
func (c *calls) do(f function, args ...uintptr) {
	if c.err != nil {
		return
	}
	if status := invoke(c.lib[f], args...); status != 0 {
		c.err = fmt.Errorf("%.300q", strings.TrimSpace(goString(invoke(c.lib[getErrorMessage], status))))
		invoke(c.lib[releaseStatus], status)
	}
}

func (l *library) release(f function, handle *uintptr) {
	if *handle != 0 {
		invoke(l[f], *handle)
	}
}

// pointer takes an address in the library's memory, which Go's collector does not move.
func pointer[T any](address uintptr) *T {
	return *(**T)(unsafe.Pointer(&address)) //nolint:gosec // as above
}

func goString(address uintptr) string {
	var text []byte
	for ; address != 0 && *pointer[byte](address) != 0; address++ {
		text = append(text, *pointer[byte](address))
	}
	return string(text)
}

func cString(text string) *byte { return &append([]byte(text), 0)[0] }
