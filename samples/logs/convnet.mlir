// A convolution with its bias and a ReLU, a sum over the pixels, and a dense layer.
func.func @main(%image: tensor<1x16x16x3xf32>, %filter: tensor<3x3x3x8xf32>, %bias: tensor<8xf32>, %dense: tensor<8x10xf32>) -> tensor<1x10xf32> {
  %conv = stablehlo.convolution(%image, %filter) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x16x16x3xf32>, tensor<3x3x3x8xf32>) -> tensor<1x16x16x8xf32>
  %biases = stablehlo.broadcast_in_dim %bias, dims = [3] : (tensor<8xf32>) -> tensor<1x16x16x8xf32>
  %biased = stablehlo.add %conv, %biases : tensor<1x16x16x8xf32>
  %zeros = stablehlo.constant dense<0.0> : tensor<1x16x16x8xf32>
  %relu = stablehlo.maximum %biased, %zeros : tensor<1x16x16x8xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %pooled = stablehlo.reduce(%relu init: %zero) applies stablehlo.add across dimensions = [1, 2] : (tensor<1x16x16x8xf32>, tensor<f32>) -> tensor<1x8xf32>
  %logits = stablehlo.dot %pooled, %dense : (tensor<1x8xf32>, tensor<8x10xf32>) -> tensor<1x10xf32>
  return %logits : tensor<1x10xf32>
}
