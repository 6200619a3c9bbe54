#pragma once

#include "model/core/origin.h"
#include "model/graph/program.h"

namespace moduscope {

class TreeBuilder;

/// What a text model's configuration says about its tokens.
struct LanguageSettings {
    /// How many it takes at most. 0 if that is not known.
    int64_t context = 0;
    /// The first that an encoder-decoder model gives its decoder.
    std::optional<int64_t> decoderStart;
    /// Those that end a generated text.
    std::vector<int64_t> ends;
};

/// What PyTorch's formats have no place for. It travels as JSON: in `extra/moduscope.json` of an
/// archive with a program, in the metadata of a safetensors file, and as an attribute of a state
/// dict. docs/reference/model-formats.md has the keys.
struct Annotations {
    struct ModuleNote {
        std::string path;
        std::string qualifiedType;
        /// What its `extra_repr()` gave.
        std::string details;
        /// The line that first calls it.
        std::string source;
        /// False once an edit has outdated `details`.
        bool hasDetails = true;
    };

    Strings classNames;
    Strings heldStatistics;
    /// By the path of a layer, the alpha of its low-rank adapter.
    std::map<std::string, double> adapters;
    bool hadImageNetHead = false;
    // See Origin.
    Strings newHead;
    bool isHeadUntrained = false;
    ScoreSettings scores;
    std::string task;
    std::vector<Fit> fits;
    std::string adapterConfig;

    // From the importer.
    std::vector<Strings> classAliases;
    std::shared_ptr<const Preprocessing> preprocessing;
    std::vector<ModuleNote> modules;
    std::map<std::string, std::string> checkpointNames;
    /// A Hugging Face name or a folder, and its `revision` and `subfolder` if it has any.
    std::string tokenizer;
    std::map<std::string, std::string> tokenizerOptions;
    LanguageSettings language;
    /// As JSON, the class and the configuration of a feature extractor of transformers.
    std::string soundExtractor;
    /// The spec that the model was built from.
    std::string spec;
    /// Where the model and its tokenizer came from, for showing.
    std::vector<Content> sources;

    // From the export of a state dict. All are names of tensors.
    Strings frozen;
    Strings trainable;
    std::optional<Strings> buffers;
    bool buffersWereInferred = false;
    Strings order;
    std::vector<Strings> tied;

    /// Fills in what they say about the network as a whole.
    void describe(Origin& origin) const;
    /// And what they say about its modules.
    void describe(TreeBuilder& tree) const;
};

inline constexpr std::string_view annotationsKey = "moduscope";

/// Text that cannot be understood gives a warning and no annotations.
Annotations parseAnnotations(std::string_view text, Strings& warnings);
Annotations readAnnotations(const ExtraFiles& files, Strings& warnings);
/// Those that the network's program was opened with. None if it has no program.
Annotations annotationsOf(const Network& network);

/// Those of an archive that has only these annotations.
ExtraFiles extraFilesWith(const std::string& annotations);
/// The network's extra files with its annotations brought up to date. Unknown keys stay.
ExtraFiles annotatedExtraFiles(const Network& network);
/// The annotations that go with the network's state dict.
std::string stateDictAnnotations(const Network& network);
/// Just what goes with any weights of it: class names, preprocessing, scores and fits.
std::string usageAnnotations(const Origin& origin);

} // namespace moduscope
