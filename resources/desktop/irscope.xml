<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-onnx">
    <comment>ONNX model</comment>
    <glob pattern="*.onnx"/>
  </mime-type>
  <mime-type type="text/x-mlir">
    <comment>MLIR source</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.mlir"/>
  </mime-type>
  <mime-type type="application/x-irscope-workspace">
    <comment>irscope workspace</comment>
    <sub-class-of type="application/json"/>
    <icon name="irscope"/>
    <glob pattern="*.irscope"/>
  </mime-type>
</mime-info>
