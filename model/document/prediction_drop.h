#pragma once

#include "model/document/evaluation_result.h"

#include <QStringList>

#include <optional>

namespace moduscope {

/// Files that were dropped together, sorted into the parts of a request.
struct PredictionDrop {
    /// Nothing unless the files are predictions, perhaps with a file of class names. With a model
    /// open, a lone `.npy` file is an input and a table without predictions is data.
    static std::optional<PredictionDrop> from(const QStringList& paths, bool hasModel);

    PredictionRequest request;
    /// Otherwise the user must say which `.npy` file is which, or give the other one.
    bool isComplete = false;
};

} // namespace moduscope
