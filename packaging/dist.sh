#!/usr/bin/env bash
# Builds the release into dist/, for the OS/ARCH pairs given or else for all. "make dist" runs it.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 linux/arm darwin/amd64 darwin/arm64 windows/amd64
version=$(bin/mavgate --version | sed 's/^mavgate //; s/+.*//')
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

need() {
	command -v "$1" >/dev/null && return
	echo "$1 is needed for $2; install it, or leave that out: make dist TARGETS=darwin/arm64" >&2
	exit 1
}
case "$*" in *linux/*) need dpkg-deb "the Linux packages" ;; esac
case "$*" in *windows/*) need zip "the Windows archive" ;; esac

# The licences of everything that is built in must travel with it.
notices() {
	{
		GOOS=$os GOARCH=$arch CGO_ENABLED=0 go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/mavgate | sort -u
		echo "go $(go env GOROOT)"
		(cd web && npm ls --omit=dev --all --parseable) | tail -n +2 | while read -r dir; do echo "${dir##*/node_modules/} $dir"; done
	} | while read -r module dir; do
		printf '\n==== %s\n\n' "$module"
		find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} +
	done
}

deb() {
	local root=$work/deb-$arch debarch=${arch/%arm/armhf}
	mkdir -p "$root"/{DEBIAN,etc/mavgate,usr/bin,usr/lib/systemd/system,usr/share/doc,usr/share/bash-completion/completions}
	cp -R "$stage" "$root/usr/share/doc/mavgate"
	mv "$root/usr/share/doc/mavgate/mavgate" "$root/usr/bin/"
	mv "$root/usr/share/doc/mavgate/config.toml" "$root/etc/mavgate/"
	mv "$root/usr/share/doc/mavgate/LICENSE" "$root/usr/share/doc/mavgate/copyright"
	cp packaging/mavgate.service "$root/usr/lib/systemd/system/"
	bin/mavgate completion bash >"$root/usr/share/bash-completion/completions/mavgate"
	install -m 755 packaging/deb/{postinst,prerm,postrm} "$root/DEBIAN/"
	echo /etc/mavgate/config.toml >"$root/DEBIAN/conffiles"
	sed "s/@VERSION@/$version/; s/@ARCH@/$debarch/; s/@SIZE@/$(du -sk "$root" | cut -f1)/" packaging/deb/control >"$root/DEBIAN/control"
	dpkg-deb --root-owner-group -Zgzip --build "$root" "dist/mavgate_${version}_$debarch.deb" >/dev/null
}

rm -rf dist
mkdir dist
for target; do
	os=${target%/*} arch=${target#*/}
	name=mavgate-$version-$os-$arch
	stage=$work/$name
	echo "$name" >&2
	mkdir "$stage"
	# ARMv6 runs on every Raspberry Pi.
	GOOS=$os GOARCH=$arch GOARM=6 CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o "$stage/" ./cmd/mavgate
	cp -R README.md LICENSE docs "$stage/"
	cp internal/config/example.toml "$stage/config.toml"
	cp internal/planner/example.json "$stage/example-plan.json"
	notices >"$stage/NOTICES"
	case $os in
	windows) (cd "$work" && zip -qr - "$name") >"dist/$name.zip" ;;
	*) tar -C "$work" -czf "dist/$name.tar.gz" "$name" ;;
	esac
	[ "$os" != linux ] || deb
done
(cd dist && if command -v sha256sum >/dev/null; then sha256sum -- *; else shasum -a 256 -- *; fi) >"$work/SHA256SUMS"
mv "$work/SHA256SUMS" dist/
