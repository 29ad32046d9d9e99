#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace inquest::agent {

// MPICH and the MPI-5 ABI fix these handles, but cannot be asked safely which of them a build supports.
struct PredefinedDatatype {
  std::string_view name;
  std::uint32_t mpich;
  std::uint16_t standard;
  std::uint8_t size = mpich >> 8 & 0xff;  // which MPICH keeps in the handle
  std::uint8_t extent = size;
  std::uint8_t true_extent = size;
};

inline constexpr auto kPredefinedDatatypes = std::to_array<PredefinedDatatype>({
    // clang-format off
    {"MPI_CHAR", 0x4c000101, 0x243},                    {"MPI_SIGNED_CHAR", 0x4c000118, 0x244},
    {"MPI_UNSIGNED_CHAR", 0x4c000102, 0x245},           {"MPI_BYTE", 0x4c00010d, 0x247},
    {"MPI_WCHAR", 0x4c00040e, 0x23c},                   {"MPI_SHORT", 0x4c000203, 0x208},
    {"MPI_UNSIGNED_SHORT", 0x4c000204, 0x20c},          {"MPI_INT", 0x4c000405, 0x209},
    {"MPI_UNSIGNED", 0x4c000406, 0x20d},                {"MPI_LONG", 0x4c000807, 0x20a},
    {"MPI_UNSIGNED_LONG", 0x4c000808, 0x20e},           {"MPI_FLOAT", 0x4c00040a, 0x210},
    {"MPI_DOUBLE", 0x4c00080b, 0x214},                  {"MPI_LONG_DOUBLE", 0x4c00100c, 0x220},
    {"MPI_UNSIGNED_LONG_LONG", 0x4c000819, 0x20f},      {"MPI_PACKED", 0x4c00010f, 0x207},
    {"MPI_FLOAT_INT", 0x8c000000, 0x228, 8},            {"MPI_DOUBLE_INT", 0x8c000001, 0x229, 12, 16},
    {"MPI_LONG_INT", 0x8c000002, 0x22a, 12, 16},        {"MPI_SHORT_INT", 0x8c000003, 0x22c, 6, 8, 8},
    {"MPI_2INT", 0x4c000816, 0x22b},                    {"MPI_LONG_DOUBLE_INT", 0x8c000004, 0x22d, 20, 32},
    {"MPI_COMPLEX", 0x4c00081e, 0x21b},                 {"MPI_DOUBLE_COMPLEX", 0x4c001022, 0x21d},
    {"MPI_LOGICAL", 0x4c00041d, 0x218},                 {"MPI_REAL", 0x4c00041c, 0x21a},
    {"MPI_DOUBLE_PRECISION", 0x4c00081f, 0x21c},        {"MPI_INTEGER", 0x4c00041b, 0x219},
    {"MPI_2INTEGER", 0x4c000820, 0x232},                {"MPI_2REAL", 0x4c000821, 0x230},
    {"MPI_2DOUBLE_PRECISION", 0x4c001023, 0x231},       {"MPI_CHARACTER", 0x4c00011a, 0x21e},
    {"MPI_REAL4", 0x4c000427, 0x2d2},                   {"MPI_REAL8", 0x4c000829, 0x2da},
    {"MPI_REAL16", 0x4c00102b, 0x2e2},                  {"MPI_COMPLEX8", 0x4c000828, 0x2db},
    {"MPI_COMPLEX16", 0x4c00102a, 0x2e3},               {"MPI_COMPLEX32", 0x4c00202c, 0x2eb},
    {"MPI_INTEGER1", 0x4c00012d, 0x2c1},                {"MPI_INTEGER2", 0x4c00022f, 0x2c9},
    {"MPI_INTEGER4", 0x4c000430, 0x2d1},                {"MPI_INTEGER8", 0x4c000831, 0x2d9},
    {"MPI_INT8_T", 0x4c000137, 0x240},                  {"MPI_INT16_T", 0x4c000238, 0x248},
    {"MPI_INT32_T", 0x4c000439, 0x250},                 {"MPI_INT64_T", 0x4c00083a, 0x258},
    {"MPI_UINT8_T", 0x4c00013b, 0x241},                 {"MPI_UINT16_T", 0x4c00023c, 0x249},
    {"MPI_UINT32_T", 0x4c00043d, 0x251},                {"MPI_UINT64_T", 0x4c00083e, 0x259},
    {"MPI_C_BOOL", 0x4c00013f, 0x238},                  {"MPI_C_FLOAT_COMPLEX", 0x4c000840, 0x212},
    {"MPI_C_DOUBLE_COMPLEX", 0x4c001041, 0x216},        {"MPI_C_LONG_DOUBLE_COMPLEX", 0x4c002042, 0x224},
    {"MPI_AINT", 0x4c000843, 0x201},                    {"MPI_OFFSET", 0x4c000844, 0x203},
    {"MPI_COUNT", 0x4c000845, 0x202},                   {"MPI_CXX_BOOL", 0x4c000133, 0x239},
    {"MPI_CXX_FLOAT_COMPLEX", 0x4c000834, 0x213},       {"MPI_CXX_DOUBLE_COMPLEX", 0x4c001035, 0x217},
    {"MPI_CXX_LONG_DOUBLE_COMPLEX", 0x4c002036, 0x225}, {"MPI_LONG_LONG", 0x4c000809, 0x20b},
    // clang-format on
});

}  // namespace inquest::agent
