#pragma once

#include "model/formats/model_file.h"
#include "model/formats/model_source.h"
#include "model/formats/tree_builder.h"
#include "model/formats/weights/item.h"

namespace moduscope {

/// A way to store a model, and how it is read. file_formats.cpp lists them all.
///
/// A reader tells the origin its format, the files that it mapped, and any warnings.
struct FileFormat {
    enum class Holds {
        /// Named tensors. The file may be one of several shards, or hold several networks.
        Weights,
        /// The names of the shards.
        Index,
        /// One model with its forward pass.
        Program,
    };

    Holds holds;
    bool (*recognises)(const ModelFile&);
    /// Reads the tensors alone. May be null, unless the format holds weights.
    weights::Item (*readWeights)(const ModelFile&, Origin&, const Progress&) = nullptr;
    /// Reads the modules and tensors into the tree, and returns the forward pass. May be null.
    std::shared_ptr<const Program> (*readProgram)(const ModelSource&, TreeBuilder&,
                                                  Origin&) = nullptr;
};

/// Goes by the content, not the name. Throws Error, saying what the file is, if it is no model.
const FileFormat& formatOf(const ModelFile& file);

} // namespace moduscope
