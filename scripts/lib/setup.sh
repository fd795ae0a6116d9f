# shellcheck shell=bash
# Finds what this machine lacks and installs it. Sourced, from the repository's root.

say() { printf '\n==> %s\n' "$*" >&2; }
fail() { printf 'error: %s\n' "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }
on_linux() { [ "$(uname -s)" = Linux ]; }

# at_least MINIMUM VERSION
at_least() { [ "$(printf '%s\n' "$1" "$2" | sort -t. -k1,1n -k2,2n | head -n 1)" = "$1" ]; }

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    fail "this needs root, and there is no sudo. As root, run: $*"
  fi
}

# install_packages WHAT APT_NAMES DNF_NAMES PACMAN_NAMES
# shellcheck disable=SC2086 # the lists are meant to split
install_packages() {
  say "Installing $1"
  if have apt-get; then
    as_root sh -c "apt-get update -q; DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $2"
  elif have dnf; then
    as_root dnf install -y $3
  elif have pacman; then
    as_root pacman -S --needed --noconfirm $4
  else
    fail "found no apt-get, dnf or pacman. Install $1 and run this again. On Debian that is: $2"
  fi
}

# Runs `npm ci` in a folder unless its packages are as new as its lockfile.
need_node_packages() {
  local installed="$1/node_modules/.package-lock.json"
  if [ ! -f "$installed" ] || [ "$1/package-lock.json" -nt "$installed" ]; then
    say "Installing the Node packages of $1/"
    (cd "$1" && npm ci --no-audit --no-fund >&2)
  fi
}

need_toolchains() {
  local rust node=20.19
  rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  have cargo || fail "Rust $rust or newer is needed: see https://rustup.rs"
  at_least "$rust" "$(rustc --version | cut -d' ' -f2)" ||
    fail "Rust $rust or newer is needed, and this is $(rustc --version). Run: rustup update"
  { have node && have npm; } || fail "Node $node or newer is needed, with npm: see https://nodejs.org"
  at_least "$node" "$(node -p process.versions.node)" ||
    fail "Node $node or newer is needed, and this is $(node --version)"
}

need_build_tools() {
  need_toolchains
  if on_linux; then
    { have cc && have pkg-config && pkg-config --exists webkit2gtk-4.1 dbus-1; } ||
      install_packages "a C compiler, WebKitGTK and D-Bus" \
        "build-essential pkg-config libwebkit2gtk-4.1-dev libdbus-1-dev fonts-noto-color-emoji" \
        "gcc pkgconf-pkg-config webkit2gtk4.1-devel dbus-devel google-noto-color-emoji-fonts" \
        "base-devel webkit2gtk-4.1 dbus noto-fonts-emoji"
  elif [ "$(uname -s)" = Darwin ] && ! xcode-select -p >/dev/null 2>&1; then
    xcode-select --install
    fail "finish installing Apple's command line tools, then run this again"
  fi
  need_node_packages ui
  need_node_packages plugin-host
}

need_test_tools() {
  need_build_tools
  if on_linux; then
    { have Xvfb && have WebKitWebDriver && have dbus-daemon && have wmctrl && have openbox; } ||
      install_packages "a virtual desktop and WebKit's WebDriver" \
        "xvfb webkit2gtk-driver dbus wmctrl openbox libgl1-mesa-dri fonts-dejavu-core" \
        "xorg-x11-server-Xvfb /usr/bin/WebKitWebDriver dbus-daemon wmctrl openbox mesa-dri-drivers" \
        "xorg-server-xvfb webkitgtk-6.0 dbus wmctrl openbox ttf-dejavu"
    have gnome-keyring-daemon || install_packages "a keychain" gnome-keyring gnome-keyring gnome-keyring
    need_browser
    { have desktop-file-validate && have gio && have pgrep; } ||
      install_packages "tools that look at desktop entries and processes" \
        "desktop-file-utils libglib2.0-bin procps" \
        "desktop-file-utils glib2 procps-ng" "desktop-file-utils glib2 procps-ng"
  fi
  have openssl || install_packages OpenSSL openssl openssl openssl
  need_fixture_tools
  need_node_packages tests
}

need_browser() {
  have chromedriver ||
    install_packages "Chromium and its WebDriver" "chromium chromium-driver" "chromium chromedriver" chromium
}

need_linters() {
  { cargo fmt --version && cargo clippy --version; } >/dev/null 2>&1 || rustup component add rustfmt clippy
}

# What the doctor's tests write databases with; on Linux, what cuts processes off and gives them a terminal.
need_fixture_tools() {
  { have zstd && have python3; } ||
    install_packages "zstd and Python" "zstd python3" "zstd python3" "zstd python"
  if on_linux; then
    { have strace && have unshare && have mount && have ip; } ||
      install_packages "strace, unshare and ip" \
        "strace util-linux mount iproute2" "strace util-linux iproute" "strace util-linux iproute2"
    have tmux || install_packages tmux tmux tmux tmux
  fi
}

# need_npm_package FOLDER NAME VERSION. No install script runs, and a broken-off install leaves no FOLDER.
need_npm_package() {
  [ ! -d "$1/node_modules/$2" ] || return 0
  say "Installing $2 $3 in $1"
  rm -rf "$1.partial"
  mkdir -p "$1.partial"
  npm install --prefix "$1.partial" --ignore-scripts --no-audit --no-fund --loglevel=error "$2@$3"
  rm -rf "$1"
  mv "$1.partial" "$1"
}

# Three releases of OpenClaw, and a Node that all run on.
need_openclaw() {
  local version node
  CREEL_OPENCLAW_DIR=${CREEL_OPENCLAW_DIR:-$(binaries_dir openclaw)}
  for version in 2026.6.11 2026.7.2-beta.2 2026.9.6; do
    need_npm_package "$CREEL_OPENCLAW_DIR/$version" openclaw "$version"
  done
  if [ -z "${CREEL_OPENCLAW_NODE:-}" ]; then
    # The `node` package does nothing but fetch this one, from an install script.
    node=node-linux-$(node -p process.arch)
    need_npm_package "$CREEL_OPENCLAW_DIR/node" "$node" 24.23.0
    CREEL_OPENCLAW_NODE=$CREEL_OPENCLAW_DIR/node/node_modules/$node/bin/node
  fi
  export CREEL_OPENCLAW_DIR CREEL_OPENCLAW_NODE
}

# Real plugins, in a cache of npm's from which the tests install them with no network.
need_plugins() {
  local spec
  CREEL_PLUGINS_DIR=$(binaries_dir npm-plugins)
  CREEL_NPM_REGISTRY=$(npm config get registry)
  export CREEL_PLUGINS_DIR CREEL_NPM_REGISTRY
  for spec in @openclaw/kitchen-sink@0.3.0 context-mode@1.0.169 @mem0/openclaw-mem0@1.0.16; do
    # npm chooses dependencies' versions to suit the Node that it runs on.
    PATH=$(dirname "$CREEL_OPENCLAW_NODE"):$PATH npm_config_cache=$CREEL_PLUGINS_DIR/cache npm_config_legacy_peer_deps=true \
      need_npm_package "$CREEL_PLUGINS_DIR/${spec##*/}" "${spec%@*}" "${spec##*@}"
  done
}

need_codex() {
  local version=0.177.4 dir
  [ -z "${CREEL_CODEX:-}" ] || return 0
  dir=$(binaries_dir "codex-$version")
  need_npm_package "$dir" @openai/codex "$version"
  export CREEL_CODEX=$dir/node_modules/.bin/codex
}

# OpenAI's Python client, in a folder of its own. Wheels run no install script.
need_openai_client() {
  local version=3.77.0
  CREEL_OPENAI_DIR=$(binaries_dir "openai-$version")
  export CREEL_OPENAI_DIR
  [ ! -d "$CREEL_OPENAI_DIR" ] || return 0
  python3 -m pip --version >/dev/null 2>&1 || install_packages pip python3-pip python3-pip python-pip
  say "Installing OpenAI's Python client $version in $CREEL_OPENAI_DIR"
  rm -rf "$CREEL_OPENAI_DIR.partial"
  python3 -m pip install --quiet --no-warn-conflicts --only-binary :all: \
    --target "$CREEL_OPENAI_DIR.partial" "openai==$version"
  mv "$CREEL_OPENAI_DIR.partial" "$CREEL_OPENAI_DIR"
}

# need_cross_rust TARGET...: a compiler with those targets' standard libraries, apart from the user's own.
need_cross_rust() {
  local version=1.96.0 dir libraries=("${@/#/rust-std-}")
  dir=$(binaries_dir "rust-$version")
  if [ ! -f "$dir/complete" ]; then
    have micromamba || fail "micromamba is needed, to install Rust for $*: see https://mamba.readthedocs.io"
    say "Installing Rust $version for $* in $dir"
    rm -rf "$dir"
    micromamba create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge --no-deps \
      "rust=$version" "rust-std-$(rustc --print host-tuple)=$version" "${libraries[@]/%/=$version}"
    touch "$dir/complete"
  fi
  export RUSTC=$dir/bin/rustc
}

# Where cargo puts the binaries of a profile; the user may have moved the target directory.
binaries_dir() {
  local target
  target=$(cargo metadata --no-deps --format-version 1 | node -p 'JSON.parse(fs.readFileSync(0)).target_directory')
  if [ "$1" = dev ]; then echo "$target/debug"; else echo "$target/$1"; fi
}
