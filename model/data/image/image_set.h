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

    /// Likewise, with `join` making the input of the resized and cropped images.
    Batch readWith(std::span<const int64_t> samples,
                   const std::function<Tensor(std::span<const Image>)>& join) const;
    /// The samples, resized and cropped. One that cannot be read has no pixels, and its cause in
    /// `problems`.
    std::vector<Image> fittedImages(std::span<const int64_t> samples, const Preprocessing& steps,
                                    Strings& problems) const;
    /// Normalised images in the shape that the model takes.
    Tensor shaped(const Tensor& images) const;
    /// Only where pixels have labels. See Batch::labels.
    virtual Tensor masksOf(std::span<const int64_t> /*samples*/) const { return {}; }

    /// Takes the final steps, and says so. `finding` says how the normalisation was chosen.
    void settle(const Preprocessing& steps, const std::string& finding = {},
                const std::optional<Error>& question = {});

    /// As it is stored, in RGB. Throws Error for an image that cannot be read.
    virtual Image imageOf(int64_t sample) const = 0;

protected:
    uint64_t digestOf(int64_t sample) const override;

    bool m_decodesInParallel = true;
    /// Of the model's input, where that is not [batch, channels, height, width]. Otherwise empty.
    Shape m_inputShape;
};

/// Images that are files of their own.
class ImageFiles : public ImageSet {
public:
    int64_t size() const override { return std::ssize(m_files); }
    std::string sourceOf(int64_t sample) const override { return m_files.at(sample); }

protected:
    /// Once `m_folder` and `m_files` are set: counts EXIF rotations and chooses the preprocessing.
    void prepare(const DataRequest& request);
    Image imageOf(int64_t sample) const override;
    uint64_t digestOf(int64_t sample) const override;

    std::filesystem::path m_folder;
    /// Relative to `m_folder`, or absolute.
    Strings m_files;

private:
    std::optional<Preprocessing::Size> commonSize() const;

    /// By sample. Empty unless they are applied.
    std::vector<uint8_t> m_orientations;
};

} // namespace moduscope
