#pragma once

#include "model/core/network.h"

namespace moduscope {

/// What an export of this network to one format would have in it, and what not. Each is a phrase.
struct ExportNotes {
    Strings keeps;
    Strings loses;
};

ExportNotes exportNotes(const Network& network, Format format);

} // namespace moduscope
