#pragma once

#include "model/base/progress.h"
#include "model/core/network.h"

namespace moduscope {

struct ExportResult {
    /// Whether the file was also run and compared, which needs an input.
    bool outputsChecked = false;
    Strings warnings;
    Format format = Format::Pt2;
    /// False where weights alone were written of a model with a changed forward pass.
    bool holdsAllEdits = true;

    /// What was checked, in a sentence.
    std::string summary() const;
};

/// ".pt2", ".pt", ".pth" or ".safetensors".
std::string_view exportExtension(Format format);

/// What the network can be written as, the most fitting first: the format of its source if it has
/// a program, and as a state dict in any case.
std::vector<Format> exportFormats(const Network& network);

/// The one of them that the extension names. Throws Error, listing them, for another.
Format exportFormatOf(const Network& network, const std::filesystem::path& target);

/// Throws Error if the network, or a step of it, has its weights from this file.
void requireNoSource(const Origin& origin, const std::filesystem::path& target);

/// Writes the network in the format that the extension names. The target is replaced only after the
/// new file was reopened and showed the same tensors, the same frozen state and the same outputs on
/// `sample`, or else on the file's own example. Throws Error naming the target and the cause.
ExportResult exportModel(const Network& network, const std::filesystem::path& target,
                         const NamedTensors& sample = {}, const Progress& progress = {});

} // namespace moduscope
