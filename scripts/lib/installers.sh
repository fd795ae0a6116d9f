# shellcheck shell=bash
# Each function takes the folder of the binaries, an empty one to work in, and one for the installer.

# Not by Tauri's bundler, which names no library versions and demands an indicator library that our tray does not use.
make_deb() {
  local binaries=$1 stage=$2 out=$3 root=$2/root share=$2/root/usr/share version architecture depends
  have dpkg-shlibdeps || install_packages "Debian's packaging tools" dpkg-dev "" ""
  umask 022
  install -D --strip -t "$root/usr/bin" "$binaries/creel" "$binaries/creel-desktop"
  install -Dm644 -t "$share/applications" packaging/creel-desktop.desktop
  install -Dm644 icons/32x32.png "$share/icons/hicolor/32x32/apps/creel-desktop.png"
  install -Dm644 icons/128x128.png "$share/icons/hicolor/128x128/apps/creel-desktop.png"
  install -Dm644 icons/128x128@2x.png "$share/icons/hicolor/256x256/apps/creel-desktop.png"
  install -Dm644 icons/icon.svg "$share/icons/hicolor/scalable/apps/creel-desktop.svg"
  install -Dm644 LICENSE "$share/doc/creel/copyright"
  "$binaries/creel" completions bash | install -Dm644 /dev/stdin "$share/bash-completion/completions/creel"
  "$binaries/creel" completions zsh | install -Dm644 /dev/stdin "$share/zsh/vendor-completions/_creel"
  "$binaries/creel" completions fish | install -Dm644 /dev/stdin "$share/fish/vendor_completions.d/creel.fish"

  # dpkg-shlibdeps insists on both, though they are empty.
  install -D /dev/null "$stage/debian/control"
  mkdir "$root/DEBIAN"
  depends=$(cd "$stage" && dpkg-shlibdeps -O --warnings=0 root/usr/bin/*)
  version=$("$binaries/creel" --version | cut -d' ' -f2 | tr - '~')
  architecture=$(dpkg --print-architecture)
  cat packaging/control - >"$root/DEBIAN/control" <<CONTROL
Version: $version
Architecture: $architecture
Installed-Size: $(du -sk "$root" | cut -f1)
Depends: ${depends#shlibs:Depends=}
CONTROL
  dpkg-deb --root-owner-group --build "$root" "$out/Creel_${version}_$architecture.deb"
}

# Before those folders it takes Tauri's name for the bundle, the bundle's extension, and that of a program.
make_tauri_bundle() {
  local bundle=$1 extension=$2 exe=$3 binaries=$4 stage=$5 out=$6 config
  # Tauri writes into the app's binary, so it gets a copy. It wants the other named for its target.
  mkdir "$stage/release"
  cp "$binaries/creel-desktop$exe" "$stage/release/"
  cp "$binaries/creel$exe" "$stage/creel-$(rustc --print host-tuple)$exe"
  # Not in tauri.conf.json, where every build of the app would need that file to exist.
  config=$(node -p 'JSON.stringify({ bundle: { externalBin: [process.argv[1]] } })' "$stage/creel")
  CARGO_TARGET_DIR=$stage node ui/node_modules/@tauri-apps/cli/tauri.js bundle --bundles "$bundle" --config "$config"
  mv "$stage/release/bundle/$bundle"/*."$extension" "$out/"
}
