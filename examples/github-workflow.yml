# Copy this to .github/workflows/ in your mod's repository. It takes vpkbuild from a submodule at
# tools/vpkbuild; `uses: OWNER/REPOSITORY@TAG` takes it from GitHub instead.
name: Pack
on: push
permissions:
  contents: read
jobs:
  pack:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          lfs: true
          submodules: true
      - uses: ./tools/vpkbuild
        with:
          args: --strict
          # For a manifest that has sign_key = { env = "VPKBUILD_SIGN_KEY" }.
          sign-key: ${{ secrets.VPK_PRIVATE_KEY }}
      - uses: actions/upload-artifact@v7
        with:
          name: packs
          path: dist
