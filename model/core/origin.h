#pragma once

#include "model/core/progress.h"

#include <filesystem>
#include <map>
#include <memory>

namespace moduscope {

class MappedFile;
struct Preprocessing;

enum class Format { Pt2, TorchScript, Checkpoint, Safetensors };

/// "pt2", "torchscript", "checkpoint", "safetensors".
std::string_view formatName(Format format);
/// For people: "torch.export", "TorchScript".
std::string_view formatTitle(Format format);

/// The name of a file or folder. A snapshot in the Hugging Face cache has that of its model.
std::string displayName(const std::filesystem::path& path);

/// Something that a file holds beside the network, such as the epoch or an optimiser.
struct Content {
    /// The dict keys that lead to it, joined by dots.
    std::string key;
    /// As Python would print it, or a summary.
    std::string value;
    /// It is a group of tensors, so it can be opened by its key.
    bool hasTensors = false;
};

/// What is known about a network from its file, and no edit changes.
struct Origin {
    std::filesystem::path path;
    Format format = Format::Pt2;
    Strings classNames;
    Strings warnings;

    /// By class id, other names that data may use, such as WordNet ids.
    std::vector<Strings> classAliases;
    /// How the model's images are prepared. Null unless the file says so.
    std::shared_ptr<const Preprocessing> preprocessing;
    /// A head for ImageNet's 1,000 classes was replaced, and the rest still expects such images.
    bool hadImageNetHead = false;
    /// By tensor name, its name in the checkpoint that the model was imported from.
    std::map<std::string, std::string> checkpointNames;

    /// By module path, the line that first calls it. The graph has only lines of methods named
    /// `forward`, and so none of a helper such as `forward_features`.
    std::map<std::string, std::string> callSites;

    /// Why there is no program.
    std::string obstacle = "it has weights but no forward pass";
    /// Where in the file the network is; empty for its top level.
    std::string key;
    std::vector<Content> contents;
    /// The keys of the other networks in the file, those within this one too.
    Strings otherKeys;
    /// The file is one flat state dict, so an export of the weights loses nothing of it.
    bool isStateDict = false;
    /// The file has parts that no export can write again, such as a second program.
    bool hasUnwritableParts = false;
    /// The program has weights that are not among the tensors, so a state dict would lack them.
    bool hidesWeights = false;
    /// False where the names had to be sorted, so that the tree says nothing of what runs first.
    bool orderIsKnown = true;
    /// False where buffers were told from parameters by their names.
    bool buffersAreKnown = true;
    /// By module path, the versions in a state dict's `_metadata`, which some classes insist on.
    std::vector<std::pair<std::string, int64_t>> moduleVersions;
    /// The files that tensors still point into.
    std::vector<std::shared_ptr<const MappedFile>> files;

    /// See displayName().
    std::string fileName() const;
    /// The keys that can be opened, the present one first.
    Strings networkKeys() const;

    /// Throws Error if one of `files` has changed.
    void requireUnchanged() const;
    /// Throws Error if values do not match the checksums that their files have for them. It reads
    /// them all.
    void verify(const Progress& progress) const;

    /// Calls `function`, which reads the values of tensors. If a file has changed under it, that
    /// is the error, whatever `function` returned or threw.
    template <typename Function> auto reading(const Function& function) const
    {
        requireUnchanged();
        try {
            auto result = function();
            requireUnchanged();
            return result;
        } catch (const std::exception&) {
            requireUnchanged();
            throw;
        }
    }
};

} // namespace moduscope
