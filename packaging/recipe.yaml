# For rattler-build; `./dev package` runs it. It packs the checkout's build, so the versions below
# are those of environment.yml.
package:
  name: irscope
  version: ${{ env.get("IRSCOPE_VERSION") }}

build:
  script:
    - ${{ env.get("IRSCOPE_CMAKE") }} --install "${{ env.get("IRSCOPE_BUILD") }}" --prefix "$PREFIX" --strip

requirements:
  run:
    - libgcc >=15
    - libstdcxx >=15
    - qt6-main 6.8.3.*
    - graphviz 14.1.2.*
    - libonnx 1.22.0.*
    - libprotobuf 7.35.1.*
    - onednn 3.13.4.* omp_*
    - onnxruntime-cpp 1.24.2.* *_cpu
    - mimalloc 3.4.*
    - libzip 1.12.*
    - libiconv 1.*
    - libzlib 1.3.*
    - libpng 1.6.*
    - libjpeg-turbo 3.*
    - zstd

tests:
  - script:
      - cd "$PREFIX/share/irscope/samples"
      - irscope partition detector.onnx --target vitis-pyxir
      - irscope compare detector.onnx --against ort
      - irscope screenshot detector.onnx -o "$OLDPWD/window.png"

about:
  summary: A desktop debugger for ML compilation
  license: MIT
