#pragma once

#include "model/base/progress.h"

#include <filesystem>
#include <map>
#include <memory>
#include <optional>

namespace moduscope {

class MappedFile;
struct Binding;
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

/// What the numbers in a classifier's output mean.
enum class ScoreKind { Logits, Probabilities, Regression };

/// "logits", "probabilities", "regression".
const Strings& scoreKindNames();
/// Throws Error, listing them, for another name.
ScoreKind scoreKindNamed(const std::string& name);

/// What a file or the user says about the class scores. The graph decides the rest.
struct ScoreSettings {
    /// The name of an output, or its number from 0.
    std::string output;
    std::optional<ScoreKind> kind;

    bool operator==(const ScoreSettings&) const = default;
};

/// Says that a trial or a probe has fitted some tensors to some samples.
struct Fit {
    Strings tensors;
    /// See Dataset::digests().
    std::vector<uint64_t> samples;

    bool operator==(const Fit&) const = default;
};

/// What is known about a network besides its modules and tensors. Nearly all of it comes from the
/// file; steps that bring other weights amend it.
struct Origin {
    std::filesystem::path path;
    Format format = Format::Pt2;
    Strings classNames;
    Strings warnings;
    Strings notes;

    /// By class id, other names that data may use, such as WordNet ids.
    std::vector<Strings> classAliases;
    /// How the model's images are prepared. Null unless the file says so.
    std::shared_ptr<const Preprocessing> preprocessing;
    /// A head for ImageNet's 1,000 classes was replaced, and the rest still expects such images.
    bool hadImageNetHead = false;
    /// The layers that a `head` step has replaced.
    Strings newHead;
    /// The head's weights are random, so its scores say nothing about the data.
    bool isHeadUntrained = false;
    ScoreSettings scores;
    /// The name of the Task that its configuration gives. Mostly empty.
    std::string task;
    std::vector<Fit> fits;
    /// The files that steps have read weights from.
    std::vector<std::filesystem::path> weightFiles;
    /// The text of the `adapter_config.json` that goes with the file. May be empty.
    std::string adapterConfig;
    /// By tensor name, its name in the checkpoint that the model was imported from.
    std::map<std::string, std::string> checkpointNames;

    /// By module path, the line that first calls it. The graph has only lines of methods named
    /// `forward`, and so none of a helper such as `forward_features`.
    std::map<std::string, std::string> callSites;

    /// Why the network cannot run: it has no program, or one with an obstacle. Empty if it can.
    std::string obstacle = "it has weights but no forward pass";
    /// Where in the file the network is; empty for its top level.
    std::string key;
    std::vector<Content> contents;
    /// The keys of the other networks in the file, those within this one too.
    Strings otherKeys;
    /// The file is one flat state dict, so an export of the weights loses nothing of it.
    bool isStateDict = false;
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

    /// Set if the file has only weights, and the rest comes from their architecture.
    std::shared_ptr<const Binding> binding;

    /// See displayName().
    std::string fileName() const;
    /// The keys that can be opened, the present one first.
    Strings networkKeys() const;
    /// `names` may be empty, as after a new head.
    void setClassNames(const Strings& names);
    /// Takes these tensors out of `fits`, as they have got other values.
    void forgetFits(const Strings& tensors);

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
