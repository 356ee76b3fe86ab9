// Written by tools/fit_coefficients.py. Polynomials start at their constant term. Their errors are
// those of the rounded coefficients in exact arithmetic, relative to the left-hand side.
#pragma once

#include <initializer_list>

namespace halcast::gen::math {

struct Coefficients {
  std::initializer_list<double> float32;
  std::initializer_list<double> float64;
};

// clang-format off

// Parts of ln 2. Any exponent times the first part is exact.
inline constexpr Coefficients kLn2 = {
    {0x1.62e4p-1, 0x1.7f7d1cp-20},
    {0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45},
};

// Parts of pi.
inline constexpr Coefficients kPi = {
    {0x1.921fb6p+1, -0x1.777a5cp-24, -0x1.ee59dap-49},
    {0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53, -0x1.f1976b7ed8fbcp-109},
};

// Parts of pi. A 20-bit number times any but the last part is exact.
inline constexpr Coefficients kShortPi = {
    {},
    {0x1.921fb544p+1, 0x1.0b4611a6p-33, 0x1.3198a2ep-68, 0x1.b839a252049c1p-103},
};

// Parts of 2 / 3.
inline constexpr Coefficients kTwoThirds = {
    {},
    {0x1.5555555555555p-1, 0x1.5555555555555p-55},
};

// expm1(x) = x + x^2 P(x).
// float32: 1.4e-08, with P on [-0.3466, 0.3466].
// float64: 1.9e-17, with P on [-0.3466, 0.3466].
inline constexpr Coefficients kExp = {
    {0x1.fffffep-2, 0x1.5554bp-3, 0x1.555714p-5, 0x1.122792p-7, 0x1.6b7594p-10},
    {0x1.0000000000005p-1, 0x1.555555555553bp-3, 0x1.555555555210bp-5, 0x1.1111111118814p-7,
     0x1.6c16c17f2f5cp-10, 0x1.a01a0178017d2p-13, 0x1.a019a6a0af6a7p-16, 0x1.71de80e030107p-19,
     0x1.28a28ff7374dfp-22, 0x1.ae77c0f26e4ccp-26},
};

// 2^x = 1 + x P(x).
// float32: 3.6e-09, with P on [-0.5, 0.5].
inline constexpr Coefficients kExp2 = {
    {0x1.62e43p-1, 0x1.ebfbd8p-3, 0x1.c6af76p-5, 0x1.3b30ap-7, 0x1.5f0b84p-10, 0x1.3fa23p-13},
    {},
};

// 2 atanh(x) = 2 x + x z P(z), where z = x^2.
// float32: 2.8e-09, with P on [0, 0.04].
// float64: 1.5e-17, with P on [0, 0.04].
inline constexpr Coefficients kLog = {
    {0x1.5555b4p-1, 0x1.992accp-2, 0x1.36e836p-2},
    {0x1.5555555555773p-1, 0x1.99999998f170ep-2, 0x1.249249b1b24dbp-2, 0x1.c71c01a680bddp-3,
     0x1.7474d8dc4bf58p-3, 0x1.3853907ad4539p-3, 0x1.3ab8d54a1a279p-3},
};

// 2 atanh(x) / ln 2 = x P(z), where z = x^2.
// float64: 2.0e-11, with P on [0, 0.04].
inline constexpr Coefficients kPowLog2 = {
    {},
    {0x1.71547652d7f2dp+1, 0x1.ec709b5a1219ap-1, 0x1.2778a4974fd3bp-1, 0x1.a513abf8d5c4ap-2,
     0x1.64bbf34fcceedp-2},
};

// 2 atanh(x) = 2 x + x z (2 / 3 + z P(z)), where z = x^2.
// float64: 1.6e-21, with P on [0, 0.04].
inline constexpr Coefficients kPowLog = {
    {},
    {0x1.9999999999968p-2, 0x1.2492492498d2cp-2, 0x1.c71c71bc7a705p-3, 0x1.745d1bc1cc1a3p-3,
     0x1.3b12994d72664p-3, 0x1.1139fe4a98956p-3, 0x1.dad3780e078aap-4, 0x1.017429f864571p-3},
};

// sin(x) = x + x z P(z), where z = x^2.
// float32: 7.7e-09, with P on [0, 2.527].
// float64: 3.8e-19, with P on [0, 2.527].
inline constexpr Coefficients kSin = {
    {-0x1.55554ap-3, 0x1.110e9p-7, -0x1.9f6414p-13, 0x1.5d1828p-19},
    {-0x1.5555555555555p-3, 0x1.11111111110c4p-7, -0x1.a01a01a0147bp-13, 0x1.71de3a526f7bcp-19,
     -0x1.ae6454baa5a88p-26, 0x1.6123c5e8ad774p-33, -0x1.ae41888c6c153p-41, 0x1.87fa4a0f4f0fcp-49},
};

// tan(x) = x + x z P(z), where z = x^2.
// float32: 1.8e-09, with P on [0, 0.6418].
// float64: 2.4e-17, with P on [0, 0.6418].
inline constexpr Coefficients kTan = {
    {0x1.555564p-2, 0x1.110c8p-3, 0x1.bb0dbap-5, 0x1.5a9d84p-6, 0x1.6e0ca8p-7, -0x1.67453ep-12,
     0x1.2cf6e4p-8},
    {0x1.5555555555497p-2, 0x1.111111111e25ep-3, 0x1.ba1ba1b00db43p-5, 0x1.664f4a757623ep-6,
     0x1.226dfc3eb1ecep-7, 0x1.d6dc4192a2005p-9, 0x1.7d36fca5ba6e4p-10, 0x1.3926b9e1a8e8cp-11,
     0x1.c4de4841ee8cbp-13, 0x1.399e1df1e9612p-13, -0x1.749a2a761cd6ap-15, 0x1.bb8312b930f3bp-14,
     -0x1.c0fa1399acabfp-15, 0x1.8054d9581a0e8p-16},
};

// asin(x) = x + x z P(z), where z = x^2.
// float32: 4.9e-09, with P on [0, 0.25].
// float64: 1.5e-17, with P on [0, 0.25].
inline constexpr Coefficients kAsin = {
    {0x1.5555c8p-3, 0x1.330206p-4, 0x1.747b72p-5, 0x1.8c415ap-6, 0x1.5959aap-5},
    {0x1.555555555539p-3, 0x1.333333336e818p-4, 0x1.6db6db4279cd6p-5, 0x1.f1c72c392eec2p-6,
     0x1.6e89f43a7b912p-6, 0x1.1c6be204a6f1dp-6, 0x1.c6fdb9d63bdedp-7, 0x1.8ec332da9d7ap-7,
     0x1.abcd768c0d3e9p-8, 0x1.3ff5fe5899175p-6, -0x1.09d546ad6b6e7p-6, 0x1.056e27b20b0fep-5},
};

// atan(x) = x + x z P(z), where z = x^2.
// float32: 1.7e-08, with P on [0, 1].
// float64: 4.6e-18, with P on [0, 1].
inline constexpr Coefficients kAtan = {
    {-0x1.5554dcp-2, 0x1.9978eep-3, -0x1.230ab2p-3, 0x1.b4dffep-4, -0x1.355464p-4, 0x1.61f8bcp-5,
     -0x1.0c262ap-6, 0x1.7ec704p-9},
    {-0x1.5555555555526p-2, 0x1.99999999955b7p-3, -0x1.249249237f657p-3, 0x1.c71c717fd2a31p-4,
     -0x1.745d11aea9a49p-4, 0x1.3b13669c5b584p-4, -0x1.110e5136f23b5p-4, 0x1.e1bba712a7a12p-5,
     -0x1.ae5e7542a947cp-5, 0x1.82dadee192483p-5, -0x1.59a40f3076d97p-5, 0x1.2c2e77c5b9eap-5,
     -0x1.e9fa52a66e4cbp-6, 0x1.683d0bd3c5ea5p-6, -0x1.c7902a9effbc1p-7, 0x1.d7b983327af23p-8,
     -0x1.7a39d30b1a207p-9, 0x1.b3faea9eb3abcp-11, -0x1.3f3641d86dc65p-13, 0x1.bbed55bed5b4bp-17},
};

// erf(x) = x + x P(z), where z = x^2.
// float32: 1.5e-09, with P on [0, 1].
// float64: 1.4e-17, with P on [0, 1].
inline constexpr Coefficients kErfNear = {
    {0x1.06eba8p-3, -0x1.81273ep-2, 0x1.ce2cf2p-4, -0x1.b7f88cp-6, 0x1.540172p-8, -0x1.a3d812p-11,
     0x1.4917a4p-14},
    {0x1.06eba8214db68p-3, -0x1.812746b0379b2p-2, 0x1.ce2f21a0408d1p-4, -0x1.b82ce311ee097p-6,
     0x1.565bccf7e277ap-8, -0x1.c02db0149b19ep-11, 0x1.f9a2b754f4607p-14, -0x1.f4ca2048f98d9p-17,
     0x1.b97e44095d74ap-20, -0x1.5bfe759b4967cp-23, 0x1.d6e3dab7de202p-27, -0x1.ab15be6b1bc8bp-31},
};

// erf(1 + x) = 1 - P(x)^8.
// float32: 2.8e-08, with P on [0, 3].
// float64: 3.8e-17, with P on [0, 5].
inline constexpr Coefficients kErfFar = {
    {0x1.965024p-1, -0x1.0c0fe2p-2, -0x1.4b5802p-5, 0x1.31856p-6, 0x1.6f06ap-9, -0x1.97bb22p-10,
     0x1.33206cp-13},
    {0x1.9650246fa6553p-1, -0x1.0c0fce1dad25fp-2, -0x1.4b6d885310bc8p-5, 0x1.32ad96618964dp-6,
     0x1.55408ac8b2a7cp-9, -0x1.531baffea5f3bp-10, -0x1.a8bd100f9df65p-16, 0x1.aaa8eb5b2de62p-15,
     -0x1.2f98d245f1392p-18, -0x1.523f465cf166cp-25, -0x1.2153d3a25f0d7p-23, 0x1.5165d5f99b892p-26,
     0x1.aec5ba68e668bp-27, -0x1.77e4790716e0fp-28, 0x1.30fe9f7406c61p-30, -0x1.3376634838969p-33,
     0x1.7a4a6b83da3f8p-37, -0x1.b5602e8c3fb4fp-42},
};

// erfc(x) = exp(-x^2) / (1 + x (sqrt(pi) - P(x) / Q(x))).
// float32: 1.8e-08, with P on [0, 10.1].
// float64: 7.6e-18, with P on [0, 27.3].
inline constexpr Coefficients kErfc = {
    {0x1.49c406p-1, 0x1.1da45ap-1, 0x1.c635e2p-3, 0x1.3aaafep-5},
    {0x1.49c4282e4a7f9p-1, 0x1.4067d42867105p+0, 0x1.355f2478ae006p+0, 0x1.7d8b4737f2dbdp-1,
     0x1.47f6e9d9afa51p-2, 0x1.95bc2e0871289p-4, 0x1.68fcc26aa3404p-6, 0x1.beb4cb03357bbp-9,
     0x1.5f36e7ef05b75p-12, 0x1.0ef909b16eb77p-16},
};
inline constexpr Coefficients kErfcDenominator = {
    {0x1p+0, 0x1.4a57fp+0, 0x1.92c36ep-1, 0x1.05cdccp-2, 0x1.3ab58ap-5},
    {0x1p+0, 0x1.2f09124b511a7p+1, 0x1.6340061a84616p+1, 0x1.0ab836cdaa4d8p+1, 0x1.1983f0b32564cp+0,
     0x1.b2991542d30cep-2, 0x1.f05aa2c8ccdfdp-4, 0x1.9ebb81c6ad239p-6, 0x1.e7469e8e1bc07p-9,
     0x1.6e39334774776p-12, 0x1.0ef909b1753ebp-16},
};

// clang-format on

}  // namespace halcast::gen::math
