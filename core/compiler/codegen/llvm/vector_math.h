#pragma once

#include <llvm/IR/IRBuilder.h>

#include <initializer_list>
#include <numbers>
#include <ranges>

namespace irscope {

/// Emits f32 arithmetic on vectors. The functions that a C library would do one element at a time
/// are polynomials here, good to a few units in the last place. NaN stays NaN.
class VectorMath {
 public:
  using V = llvm::Value*;

  VectorMath(llvm::IRBuilder<>& ir, llvm::VectorType* type) : ir_(ir), type_(type) {}

  V number(double value) const { return llvm::ConstantFP::get(type_, static_cast<float>(value)); }
  V abs(V x) const { return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x); }

  V roundToHalf(V x) const {
    return ir_.CreateFPExt(ir_.CreateFPTrunc(x, type_->getWithNewType(ir_.getHalfTy())), type_);
  }

  V roundToBFloat(V x) const {
    const V odd = ir_.CreateAnd(ir_.CreateLShr(bits(x), 16), 1);
    const V raised = ir_.CreateAdd(ir_.CreateAdd(bits(x), odd), integer(0x7FFF));
    const V rounded = ir_.CreateBitCast(ir_.CreateAnd(raised, 0xFFFF0000), type_);
    return ir_.CreateSelect(ir_.CreateFCmpUNO(x, x), llvm::ConstantFP::getNaN(type_), rounded);
  }

  V fromBFloatBits(V narrow) const {
    const V wide = ir_.CreateZExt(narrow, llvm::VectorType::getInteger(type_));
    return ir_.CreateBitCast(ir_.CreateShl(wide, 16), type_);
  }

  V toBFloatBits(V x) const {
    return ir_.CreateTrunc(ir_.CreateLShr(bits(x), 16), type_->getWithNewType(ir_.getInt16Ty()));
  }

  V log(V x) const {
    // x = m 2^n with m within a factor of sqrt 2 from 1. A subnormal is scaled up first.
    const V isTiny = ir_.CreateFCmpOLT(x, number(0x1p-126));
    const V scaled = bits(ir_.CreateSelect(isTiny, ir_.CreateFMul(x, number(0x1p24)), x));
    const V lowest = bits(number(1 / std::numbers::sqrt2));
    const V exponent = ir_.CreateAShr(ir_.CreateSub(scaled, lowest), 23);
    const V m = ir_.CreateBitCast(ir_.CreateSub(scaled, ir_.CreateShl(exponent, 23)), type_);
    const V n = ir_.CreateFSub(ir_.CreateSIToFP(exponent, type_),
                               ir_.CreateSelect(isTiny, number(24), number(0)));

    // log m = 2 artanh s
    const V s = ir_.CreateFDiv(ir_.CreateFSub(m, number(1)), ir_.CreateFAdd(m, number(1)));
    const V series = polynomial(ir_.CreateFMul(s, s), {2, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9});
    const V result = multiplyAdd(n, number(std::numbers::ln2), ir_.CreateFMul(s, series));

    const V finite =
        ir_.CreateSelect(ir_.CreateFCmpOLT(x, llvm::ConstantFP::getInfinity(type_)), result, x);
    const V notPositive = ir_.CreateSelect(ir_.CreateFCmpOEQ(x, number(0)),
                                           llvm::ConstantFP::getInfinity(type_, true),
                                           llvm::ConstantFP::getNaN(type_));
    return ir_.CreateSelect(ir_.CreateFCmpOGT(x, number(0)), finite, notPositive);
  }

  V exp(V x) const {
    // Beyond these bounds the result is 0 or infinity anyway.
    x = ir_.CreateSelect(ir_.CreateFCmpOLT(x, number(-104)), number(-104), x);
    x = ir_.CreateSelect(ir_.CreateFCmpOGT(x, number(89)), number(89), x);

    // x = n ln 2 + r. Adding 1.5 * 2^23 rounds to a whole n and leaves it in the low bits.
    const V magic = number(0x1.8p23);
    const V shifted = multiplyAdd(x, number(std::numbers::log2e), magic);
    const V n = ir_.CreateFSub(shifted, magic);
    constexpr double kLn2High = 355.0 / 512;  // so few bits that its product with n is exact
    V r = multiplyAdd(n, number(-kLn2High), x);
    r = multiplyAdd(n, number(kLn2High - std::numbers::ln2), r);
    const V series =
        polynomial(r, {1, 1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040});

    // 2^n in two factors, as it may itself be too small or too large for a float.
    const V exponent = ir_.CreateSub(bits(shifted), bits(magic));
    const V half = ir_.CreateAShr(exponent, 1);
    return ir_.CreateFMul(ir_.CreateFMul(series, powerOfTwo(half)),
                          powerOfTwo(ir_.CreateSub(exponent, half)));
  }

  V tanh(V x) const {
    const V growth = ir_.CreateFAdd(exp(ir_.CreateFMul(abs(x), number(2))), number(1));
    const V far = ir_.CreateFSub(number(1), ir_.CreateFDiv(number(2), growth));
    return oddFunction(x, 0.3, {1, -1.0 / 3, 2.0 / 15, -17.0 / 315, 62.0 / 2835}, far);
  }

  V erf(V x) const {
    // Abramowitz and Stegun, formula 7.1.26.
    const V t = ir_.CreateFDiv(number(1), multiplyAdd(abs(x), number(0.3275911), number(1)));
    const V weight =
        polynomial(t, {0, 0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429});
    const V bell = exp(ir_.CreateFNeg(ir_.CreateFMul(x, x)));
    const V far = multiplyAdd(ir_.CreateFNeg(weight), bell, number(1));
    constexpr double k = 2 * std::numbers::inv_sqrtpi;
    return oddFunction(x, 0.5, {k, -k / 3, k / 10, -k / 42, k / 216, -k / 1320}, far);
  }

 private:
  V bits(V x) const { return ir_.CreateBitCast(x, llvm::VectorType::getInteger(type_)); }

  V integer(uint32_t value) const {
    return llvm::ConstantInt::get(llvm::VectorType::getInteger(type_), value);
  }

  V multiplyAdd(V a, V b, V c) const {
    return ir_.CreateIntrinsic(llvm::Intrinsic::fmuladd, {type_}, {a, b, c});
  }

  V powerOfTwo(V exponent) const {
    const V biased = ir_.CreateAdd(exponent, integer(127));
    return ir_.CreateBitCast(ir_.CreateShl(biased, 23), type_);
  }

  /// The constant term comes first.
  V polynomial(V x, std::initializer_list<double> coefficients) const {
    V sum = nullptr;
    for (const double coefficient : std::views::reverse(coefficients)) {
      sum = sum == nullptr ? number(coefficient) : multiplyAdd(sum, x, number(coefficient));
    }
    return sum;
  }

  /// Its Taylor series near zero, where the formula `far` for positive x would cancel.
  V oddFunction(V x, double radius, std::initializer_list<double> series, V far) const {
    const V near = ir_.CreateFMul(x, polynomial(ir_.CreateFMul(x, x), series));
    return ir_.CreateSelect(ir_.CreateFCmpOLT(abs(x), number(radius)), near,
                            ir_.CreateCopySign(far, x));
  }

  llvm::IRBuilder<>& ir_;
  llvm::VectorType* type_;
};

}  // namespace irscope
