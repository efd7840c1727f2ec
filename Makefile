# The race detector needs cgo, and so a C compiler. Without one the tests run all the same.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
# Packages that share memory between goroutines. Long flights in virtual time are left out: the
# detector would make them take minutes.
RACE_PACKAGES = $(addprefix ./internal/,app/... audit/... console/... perception/camera gate/internal/flightlog gate/internal/forward gate/internal/vehicle mcpserver/... statedir/... token/... tools/... transport/...)
CLIENT_MODULES = e2e/ts/node_modules/.package-lock.json
WEB_MODULES = web/node_modules/.package-lock.json
CONSOLE = internal/console/static/app/index.html
NPM := $(shell command -v npm)
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)

.PHONY: prepare build run install dist test test-go test-clients test-console test-firmware test-partitions lint generate bench clean

build: $(if $(NPM),$(CONSOLE))
	$(if $(NPM),,@echo "There is no Node.js here, so this build has no console." >&2)
	CGO_ENABLED=0 go build -o bin/mavgate ./cmd/mavgate

prepare: $(CONSOLE) $(CLIENT_MODULES)

run: build
	bin/mavgate serve --sim $(ARGS)

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install bin/mavgate '$(DESTDIR)$(PREFIX)/bin/mavgate'

dist: $(CONSOLE) build
	packaging/dist.sh $(TARGETS)

test: test-go test-clients test-console

# Without cgo, as the binary is built, so that the tests, the build and the linters share their compiled packages. lint runs go vet.
test-go:
	CGO_ENABLED=0 go test -vet=off ./...
	$(if $(RACE),go test -vet=off $(RACE) $(RACE_PACKAGES))

test-clients: build $(CLIENT_MODULES)
	cd e2e/ts && npm test

test-console: build $(WEB_MODULES)
	cd web && npm test

test-firmware:
	$(if $(URL),,$(error Give the link to a real autopilot's SITL: make test-firmware URL=tcpout://127.0.0.1:5760))
	MAVGATE_FIRMWARE_URL='$(URL)' go test -tags firmware -count=1 -timeout 60m -v -run '$(RUN)' ./internal/flighttest/firmware/

# Needs root, iproute2 and nftables, and takes over three minutes.
test-partitions:
	go test -tags partitions -count=1 -timeout 15m -v -run TestAFleetOutlasts ./e2e

lint: $(CLIENT_MODULES) $(WEB_MODULES)
	CGO_ENABLED=0 go vet -tags firmware,partitions ./...
	CGO_ENABLED=0 golangci-lint run
	cd e2e/ts && npm run check
	cd web && npm run check

generate:
	go generate ./...
	MAVGATE_UPDATE=1 go test ./internal/tools ./internal/safety ./internal/flighttest/proofs -run Current

# One package at a time, so that no benchmark is timed while another runs.
bench:
	go test -p 1 -run '^$$' -bench . ./...

clean:
	rm -rf bin dist e2e/ts/build e2e/ts/node_modules web/build web/node_modules $(dir $(CONSOLE))

$(CONSOLE): $(WEB_MODULES) $(wildcard web/*.html web/*.ts) $(shell find web/src -type f)
	cd web && npm run build

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --ignore-scripts
