#include "model/data/image/image_set.h"

#include "model/base/checksum.h"
#include "model/image/exif.h"
#include "model/image/pixels.h"
#include "model/import/library_processor.h"

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>

#include <atomic>
#include <numeric>
#include <thread>

namespace moduscope {

Batch ImageSet::read(int64_t first, int64_t count) const
{
    std::vector<int64_t> samples(count);
    std::iota(samples.begin(), samples.end(), first);
    return readSamples(samples);
}

Batch ImageSet::readSamples(std::span<const int64_t> samples) const
{
    return readWith(samples, [this](std::span<const Image> images) {
        return shaped(normalised(images, *m_preprocessing));
    });
}

std::vector<Image> ImageSet::fittedImages(std::span<const int64_t> samples,
                                          const Preprocessing& steps, Strings& problems) const
{
    std::vector<Image> decoded(samples.size());
    problems.assign(samples.size(), {});
    std::atomic<size_t> next = 0;
    const auto work = [&] {
        for (size_t i = next++; i < samples.size(); i = next++) {
            try {
                decoded[i] = fittedForModel(imageOf(samples[i]), steps);
            } catch (const std::exception& exception) {
                problems[i] = toError(exception).what();
            }
        }
    };
    const size_t threads = m_decodesInParallel ? at::get_num_threads() : 1;
    std::vector<std::jthread> others;
    while (others.size() + 1 < std::min(threads, samples.size()))
        others.emplace_back(work);
    work();
    others.clear();
    return decoded;
}

Batch ImageSet::readWith(std::span<const int64_t> samples,
                         const std::function<Tensor(std::span<const Image>)>& join) const
{
    Strings problems;
    std::vector<Image> decoded = fittedImages(samples, *m_preprocessing, problems);
    Batch batch;
    std::vector<Image> images;
    for (size_t i = 0; i < samples.size(); ++i) {
        if (decoded[i].pixels.empty()) {
            batch.unreadable.push_back(concat(sourceOf(samples[i]), " (", problems[i], ')'));
            continue;
        }
        if (!images.empty()
            && (decoded[i].width != images.front().width
                || decoded[i].height != images.front().height))
            break;
        images.push_back(std::move(decoded[i]));
        batch.samples.push_back(samples[i]);
    }
    if (!images.empty()) {
        batch.inputs.push_back({"images", join(images)});
        batch.labels = masksOf(batch.samples);
    }
    return batch;
}

Tensor ImageSet::shaped(const Tensor& images) const
{
    if (m_inputShape.empty())
        return images;
    if (m_inputShape.size() == 4)
        return Tensor(images.torch().permute({0, 2, 3, 1}).contiguous());
    // Many models for MNIST take each image as a vector.
    Shape shape = m_inputShape;
    shape.front() = images.torch().size(0);
    const bool fits = c10::multiply_integers(shape) == images.elementCount();
    return fits ? Tensor(images.torch().reshape(shape)) : images;
}

void ImageSet::settle(const Preprocessing& steps, const std::string& finding,
                      const std::optional<Error>& question)
{
    m_preprocessing = steps;
    m_question = question;
    m_notes.push_back(concat("Preprocessing: ", steps.describe(), '.'));
    if (!finding.empty())
        (steps.source == Preprocessing::Source::Assumed ? m_warnings : m_notes).push_back(finding);
}

uint64_t ImageSet::digestOf(int64_t sample) const
{
    const Image image = imageOf(sample);
    return Checksum()
        .add({reinterpret_cast<const char*>(image.pixels.data()), image.pixels.size()})
        .number();
}

uint64_t ImageFiles::digestOf(int64_t sample) const
{
    return digestOfFile(m_folder / m_files[sample]);
}

void ImageFiles::prepare(const DataRequest& request)
{
    const PreprocessingRequest& wanted = request.options.preprocessing;
    int64_t rotated = 0;
    for (const std::string& file : m_files) {
        request.progress.throwIfCancelled();
        m_sources.push_back(m_folder / file);
        const int orientation = readOrientation(m_folder / file);
        rotated += orientation == uprightOrientation ? 0 : 1;
        if (wanted.followsExif)
            m_orientations.push_back(uint8_t(orientation));
    }
    if (wanted.followsExif) {
        m_notes.push_back(concat("EXIF rotation is applied to ", counted(rotated, "image"), '.'));
    } else if (rotated > 0) {
        m_warnings.push_back(concat("The EXIF rotation of ", counted(rotated, "image"),
                                    " is ignored, as torchvision does; apply it with --exif."));
    }
    m_preprocessing = m_batchesHaveLabels || hasSets()
        ? chooseUncropped(request.network, wanted, commonSize())
        : choosePreprocessing(request.network, wanted, commonSize());
}

Image ImageFiles::imageOf(int64_t sample) const
{
    return turnedUpright(readImage(m_folder / m_files[sample]),
                         m_orientations.empty() ? uprightOrientation : m_orientations[sample]);
}

/// Judged from a few images spread over the data set.
std::optional<Preprocessing::Size> ImageFiles::commonSize() const
{
    constexpr int64_t checked = 8;
    std::optional<Preprocessing::Size> common;
    for (int64_t i = 0; i < size(); i += size() / checked + 1) {
        try {
            const Image image = imageOf(i);
            const Preprocessing::Size found{image.width, image.height};
            if (common && common != found)
                return std::nullopt;
            common = found;
        } catch (const Error&) {
            continue; // reported when its turn comes
        }
    }
    return common;
}

} // namespace moduscope
