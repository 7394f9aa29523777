#include "windows/msvcrt/msvcrt.h"

#include <fenv.h>
#include <math.h>

// clang-format off
#define EACH_UNARY(X)                                                                           \
    X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(ceil) X(cos) X(cosh) X(erf)    \
    X(erfc) X(exp) X(exp2) X(expm1) X(fabs) X(floor) X(lgamma) X(log) X(log10) X(log1p) X(log2) \
    X(logb) X(nearbyint) X(rint) X(round) X(sin) X(sinh) X(sqrt) X(tan) X(tanh) X(tgamma) X(trunc)
#define EACH_BINARY(X) \
    X(atan2) X(copysign) X(fdim) X(fmax) X(fmin) X(fmod) X(hypot) X(nextafter) X(pow) X(remainder)
// clang-format on

#define DEFINE_UNARY(name)                    \
    DEFINE(double, name, (double x), name(x)) \
    DEFINE(float, name##f, (float x), name##f(x))
#define DEFINE_BINARY(name)                                \
    DEFINE(double, name, (double x, double y), name(x, y)) \
    DEFINE(float, name##f, (float x, float y), name##f(x, y))
#define EXPORT_BOTH_SIZES(name) CRT(name), CRT(name##f),

EACH_UNARY(DEFINE_UNARY)
EACH_BINARY(DEFINE_BINARY)
DEFINE(double, frexp, (double x, int *exponent), frexp(x, exponent))
DEFINE(double, ldexp, (double x, int exponent), ldexp(x, exponent))
DEFINE(double, modf, (double x, double *whole), modf(x, whole))
DEFINE(float, modff, (float x, float *whole), modff(x, whole))
DEFINE(double, fma, (double x, double y, double z), fma(x, y, z))
DEFINE(crt_long, lround, (double x), (crt_long)lround(x))
DEFINE(crt_long, lrint, (double x), (crt_long)lrint(x))
DEFINE(int64_t, llround, (double x), llround(x))
DEFINE(int64_t, llrint, (double x), llrint(x))
DEFINE(double, j0, (double x), j0(x))
DEFINE(double, j1, (double x), j1(x))
DEFINE(double, jn, (int order, double x), jn(order, x))
DEFINE(double, y0, (double x), y0(x))
DEFINE(double, y1, (double x), y1(x))
DEFINE(double, yn, (int order, double x), yn(order, x))
DEFINE(double, chgsign, (double x), -x)
DEFINE(int, finite, (double x), isfinite(x) != 0)
DEFINE(int, finitef, (float x), isfinite(x) != 0)
DEFINE(int, isnanf, (float x), isnan(x) != 0)
DEFINE(int, is_nan, (double x), isnan(x) != 0)

/* One bit, counted outwards from the two zeros. */
static CDECL int crt_fpclass(double x)
{
    int distance = __builtin_fpclassify(0, 3, 2, 1, 0, x);
    if (isnan(x))
        return 2;
    return signbit(x) ? 0x20 >> distance : 0x40 << distance;
}

/* ---- The floating-point environment ---- */

enum {
    ROUNDING_SHIFT = 8,
    ROUNDING_MASK = 3 << ROUNDING_SHIFT,
};

/* The exceptions in the order of Microsoft's bits. */
static const int exceptions[] = {FE_INEXACT, FE_UNDERFLOW, FE_OVERFLOW, FE_DIVBYZERO, FE_INVALID};
static const int roundings[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};

static DWORD get_bits(int host_exceptions)
{
    DWORD bits = 0;
    for (size_t index = 0; index < COUNT_OF(exceptions); index++)
        bits |= host_exceptions & exceptions[index] ? 1U << index : 0;
    return bits;
}

/* It sets the rounding and which exceptions are masked; the x87's precision stays. */
static CDECL DWORD crt_controlfp(DWORD new_value, DWORD mask)
{
    DWORD control = get_bits(~fegetexcept());
    for (DWORD index = 0; index < COUNT_OF(roundings); index++)
        control |= fegetround() == roundings[index] ? index << ROUNDING_SHIFT : 0;
    control = (control & ~mask) | (new_value & mask);
    fesetround(roundings[(control & ROUNDING_MASK) >> ROUNDING_SHIFT]);
    for (size_t index = 0; index < COUNT_OF(exceptions); index++)
        (control >> index & 1 ? fedisableexcept : feenableexcept)(exceptions[index]);
    return control;
}

static CDECL int crt_controlfp_s(DWORD *result, DWORD new_value, DWORD mask)
{
    DWORD control = crt_controlfp(new_value, mask);
    if (result)
        *result = control;
    return 0;
}

DEFINE(DWORD, statusfp, (void), get_bits(fetestexcept(FE_ALL_EXCEPT)))
DEFINE(int, fpreset, (void), fesetenv(FE_DFL_ENV))

static CDECL DWORD crt_clearfp(void)
{
    DWORD status = crt_statusfp();
    feclearexcept(FE_ALL_EXCEPT);
    return status;
}

static const double infinity = INFINITY;

const windows_export msvcrt_math_exports[] = {
    // clang-format off
    EACH_UNARY(EXPORT_BOTH_SIZES)
    EACH_BINARY(EXPORT_BOTH_SIZES)
    // clang-format on
    CRT(frexp),
    CRT(ldexp),
    CRT(modf),
    CRT(modff),
    CRT(fma),
    CRT(lround),
    CRT(lrint),
    CRT(llround),
    CRT(llrint),
    CRT_AS(scalbn, ldexp),
    CRT_AS(_scalb, ldexp),
    CRT_(hypot),
    CRT_(hypotf),
    CRT_(copysign),
    CRT_(copysignf),
    CRT_(nextafter),
    CRT_(logb),
    CRT_(j0),
    CRT_(j1),
    CRT_(jn),
    CRT_(y0),
    CRT_(y1),
    CRT_(yn),
    CRT_(chgsign),
    CRT_(finite),
    CRT_AS(_isnan, is_nan),
    CRT_(fpclass),
    CRT_(controlfp),
    CRT_AS(_control87, controlfp),
    CRT_(controlfp_s),
    CRT_(statusfp),
    CRT_(clearfp),
    CRT_(fpreset),
    EXPORT_AS("_HUGE", &infinity),
    CRT_(isnanf),
    CRT_(finitef),
    CRT_(nextafterf),
    CRT_(logbf),
    {0},
};
