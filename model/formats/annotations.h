#pragma once

#include "model/program/program.h"

namespace moduscope {

/// What PyTorch's formats have no place for. It travels in `extra/moduscope.json`.
struct Annotations {
    Strings classNames;
    Strings heldStatistics;
};

/// A file that cannot be understood gives a warning and no annotations.
Annotations readAnnotations(const ExtraFiles& files, Strings& warnings);

/// The network's extra files with its annotations brought up to date. Unknown keys stay.
ExtraFiles annotatedExtraFiles(const Network& network);

} // namespace moduscope
