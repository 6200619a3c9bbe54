#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// Images from anywhere, preprocessed as they are read.
class ImageSet : public Dataset {
public:
    Kind kind() const override { return Kind::Images; }
    Batch read(int64_t first, int64_t count) const override;
    /// Decodes on as many threads as the calling one may compute on.
    Batch readSamples(std::span<const int64_t> samples) const final;

    /// Does what normalised() does.
    using Normaliser = std::function<Tensor(std::span<const Image>, const Preprocessing&)>;
    Batch readWith(std::span<const int64_t> samples, const Normaliser& normalise) const;

protected:
    /// A batch in the shape that the model takes.
    virtual Tensor shaped(const Tensor& images) const { return images; }
    /// In RGB. Throws Error for an image that cannot be read.
    virtual Image imageOf(int64_t sample) const = 0;
    /// Says what was chosen: as a warning if it is a guess.
    void setPreprocessing(const Preprocessing& steps, const Network& network,
                          const PreprocessingRequest& request);

    bool m_decodesInParallel = true;

private:
    Preprocessing m_preprocessing;
};

/// Images that are files of their own.
class ImageFiles : public ImageSet {
public:
    int64_t size() const override { return std::ssize(m_files); }
    std::string sourceOf(int64_t sample) const override { return m_files.at(sample); }

protected:
    /// Once `m_folder` and `m_files` are set: counts EXIF rotations and settles the preprocessing.
    void prepare(const DataRequest& request);
    Image imageOf(int64_t sample) const override;

    std::filesystem::path m_folder;
    /// Relative to `m_folder`, or absolute.
    Strings m_files;

private:
    std::optional<Preprocessing::Size> commonSize() const;

    /// By sample. Empty unless they are applied.
    std::vector<uint8_t> m_orientations;
};

} // namespace moduscope
