#pragma once

#include "model/data/dataset.h"

#include <QImage>

namespace moduscope {

/// Data opened tentatively, to show what some options make of it.
struct DataPreview {
    struct Sample {
        /// Its source and label.
        QString caption;
        /// Null unless the input is shaped like an image.
        QImage picture;
        /// Its tokens, its first values, or why it cannot be read.
        QString text;
    };

    std::shared_ptr<const Dataset> dataset;
    /// A few, spread over the data, as the model will see them.
    std::vector<Sample> samples;

    /// For a worker thread. Throws Error as openDataset() does.
    static DataPreview of(const std::filesystem::path& path, const Network& network,
                          const DataOptions& options, const Progress& progress);
};

/// The name of a class, or else its id.
std::string classTitle(const Dataset& data, int64_t id);

/// A sample's source and label: "cat/1.png, labelled cat".
std::string captionOf(const Dataset& data, int64_t sample);

/// The first tokens of a sample, each with the class that `labels` gives it, if any.
std::string tokensText(const Dataset& data, const Passage& passage, const Tensor& labels = {});

/// The class ids of its tags.
std::vector<int64_t> tagIdsOf(const Dataset& data, int64_t sample);

} // namespace moduscope
