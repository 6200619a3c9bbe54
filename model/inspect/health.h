#pragma once

#include "model/core/network.h"

namespace moduscope {

/// Something about a tensor's values that deserves a look.
struct Finding {
    /// The gravest first.
    enum class Kind { NotANumber, Infinity, Overflow, DeadChannels, AllZero, Constant };

    Kind kind = Kind::NotANumber;
    std::string tensor;
    /// How many values, or channels, it concerns.
    int64_t count = 0;
    /// "3 of 64 values are NaN".
    std::string text;
};

/// "nan", "inf", "float16_overflow", "dead_channels", "all_zero", "constant".
std::string_view findingName(Finding::Kind kind);

/// Reads every floating-point tensor once. The findings are by gravity, then in the tree's order.
std::vector<Finding> checkHealth(const Network& network, const Progress& progress = {});

} // namespace moduscope
