# The race detector needs cgo, and so a C compiler. Without one the tests run all the same.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
# Packages that share memory between goroutines. Long flights in virtual time are left out: the
# detector would make them take minutes.
RACE_PACKAGES = $(addprefix ./internal/,app/... audit/... gate/internal/flightlog gate/internal/forward gate/internal/vehicle mcpserver/... statedir/... token/... tools/... transport/...)
NODE_MODULES = e2e/ts/node_modules/.package-lock.json

.PHONY: build run test test-go test-clients test-firmware lint cross generate bench clean

build:
	CGO_ENABLED=0 go build -o bin/mavgate ./cmd/mavgate

run: build
	bin/mavgate serve --sim $(ARGS)

test: test-go test-clients

# Without cgo, as the binary is built, so that the tests, the build and the linters share their compiled packages.
test-go:
	CGO_ENABLED=0 go test ./...
	$(if $(RACE),go test $(RACE) $(RACE_PACKAGES))

test-clients: build $(NODE_MODULES)
	cd e2e/ts && npm test

test-firmware:
	$(if $(URL),,$(error Give the link to a real autopilot's SITL: make test-firmware URL=tcpout://127.0.0.1:5760))
	MAVGATE_FIRMWARE_URL='$(URL)' go test -tags firmware -count=1 -timeout 60m -v -run '$(RUN)' ./internal/flighttest/firmware/

lint: $(NODE_MODULES)
	CGO_ENABLED=0 go vet -tags firmware ./...
	CGO_ENABLED=0 golangci-lint run
	cd e2e/ts && npm run check

cross:
	GOOS=windows GOARCH=amd64 CGO_ENABLED=0 go build -o dist/mavgate-windows-amd64.exe ./cmd/mavgate
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 go build -o dist/mavgate-darwin-arm64 ./cmd/mavgate
	GOOS=linux GOARCH=arm CGO_ENABLED=0 go build -o dist/mavgate-linux-arm ./cmd/mavgate

generate:
	go generate ./...
	MAVGATE_UPDATE=1 go test ./internal/tools ./internal/safety ./internal/flighttest/proofs -run Current

# One package at a time, so that no benchmark is timed while another runs.
bench:
	go test -p 1 -run '^$$' -bench . ./...

clean:
	rm -rf bin dist e2e/ts/build e2e/ts/node_modules

$(NODE_MODULES): e2e/ts/package-lock.json
	cd e2e/ts && npm ci --ignore-scripts
