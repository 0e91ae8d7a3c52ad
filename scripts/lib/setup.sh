# shellcheck shell=bash
# Installing what is missing, and building. Sourcing this also moves to the top of the source tree.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit
. scripts/lib/common.sh
PATH=$PATH:/usr/sbin:/sbin
cores=$(nproc)

product_packages=(gcc libc6-dev make autoconf automake pkgconf libglib2.0-dev libjson-c-dev libsodium-dev
	libfcgi-dev libpq-dev libsoup-3.0-dev postgresql nginx curl chromium chromium-sandbox)

has_program() {
	command -v "$1" >/dev/null
}

has_library() {
	pkg-config --exists "$1" 2>/dev/null
}

# Looks for what a Debian package provides, so that a copy from anywhere else serves too.
has_package() {
	case $1 in
	libc6-dev) gcc -E -include stdio.h -x c /dev/null >/dev/null 2>&1 ;;
	pkgconf) has_program pkg-config ;;
	libglib2.0-dev) has_library glib-2.0 ;;
	libjson-c-dev) has_library json-c ;;
	libfcgi-dev) has_library fcgi ;;
	libclang-rt-dev) compgen -G "$(clang -print-runtime-dir 2>/dev/null)/libclang_rt.fuzzer*" >/dev/null ;;
	lib*-dev) has_library "${1%-dev}" ;;
	check) has_library check ;;
	postgresql) compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || has_program initdb ;;
	# Chromium needs its setuid helper only where an ordinary user may not make namespaces.
	chromium-sandbox) [[ -u /usr/lib/chromium/chrome-sandbox ]] || unshare --user true 2>/dev/null || ((EUID == 0)) ;;
	man-db) has_program man ;;
	systemd) has_program systemd-analyze ;;
	procps) has_program ps ;;
	python3-doc) [[ -f /usr/share/doc/python3/html/search.html ]] ;;
	python3-*) /usr/bin/python3 -c "import ${1#python3-}" 2>/dev/null ;;
	nodejs) has_program node ;;
	*) has_program "$1" ;;
	esac
}

# install_packages [PACKAGE...]: installs whichever is missing of these and of the product's own.
install_packages() {
	local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -y -o DPkg::Lock::Timeout=120)
	for package in "${product_packages[@]}" "$@"; do
		has_package "$package" || missing+=("$package")
	done
	((${#missing[@]})) || return 0

	local advice="install these Debian packages, or your system's equivalents, and run this again: ${missing[*]}"
	has_program apt-get || fail "there is no apt-get here; $advice"
	if ((EUID != 0)); then
		has_program sudo || fail "there is no sudo here; as root, $advice"
		apt=(sudo "${apt[@]}")
	fi
	say "Installing ${missing[*]}"
	# One unreachable source fails the update, though the others may have all that is needed.
	"${apt[@]}" update || true
	"${apt[@]}" install --no-install-recommends "${missing[@]}" || fail "apt-get failed; $advice"
	if [[ -d /run/systemd/system && " ${missing[*]} " =~ \ (nginx|postgresql|pgbouncer)\  ]]; then
		echo "Debian starts nginx, PostgreSQL and PgBouncer as system services. Only their programs are needed here,"
		echo "so you can turn off each that you do not use, such as with: systemctl disable --now nginx"
	fi
}

# install_modules DIR: installs the Node modules that DIR's lock file names.
install_modules() {
	if [[ ! $1/node_modules/.package-lock.json -nt $1/package-lock.json ]]; then
		say "Installing the Node modules of $1/package.json"
		env -C "$1" npm ci --no-audit --no-fund
	fi
}

# install_packages, followed by the Node modules of the tests, benchmarks and linters.
install_packages_and_modules() {
	install_packages nodejs npm "$@"
	install_modules .
}

# configure_tree NAME [OPTION...]: configures build/NAME, unless it has these options already.
configure_tree() {
	local tree=build/$1
	shift
	mkdir -p "$tree" 2>/dev/null || true
	[[ -w $tree ]] || fail "cannot write to $PWD/$tree; does another user own it?"
	[[ -x configure && -f Makefile.in ]] || quietly "$tree/autogen.log" ./autogen.sh
	[[ -f $tree/Makefile && $(cat "$tree/options" 2>/dev/null) == "$PWD $*" ]] && return

	# make does not notice new options by itself.
	rm -rf "$tree"
	mkdir "$tree"
	quietly "$tree/configure.log" env -C "$tree" ../../configure "$@"
	echo "$PWD $*" >"$tree/options"
}

# build_tree NAME [OPTION...]: brings build/NAME up to date, and puts its programs first on PATH.
build_tree() {
	configure_tree "$@"
	quietly "build/$1/make.log" make -C "build/$1" -j "$cores"
	PATH=$PWD/build/$1/bin:$PATH
}
