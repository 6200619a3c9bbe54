#include "model/data/image/idx.h"

#include "model/data/image/image_set.h"
#include "model/data/labels/class_mapping.h"
#include "model/graph/program.h"

#include <ATen/core/Tensor.h>
#include <zlib.h>

#include <array>
#include <mutex>
#include <regex>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

/// Rows of unsigned bytes. zlib reads plain files as well, and neither is held in memory.
struct IdxFile {
    fs::path path;
    Shape shape;
    std::shared_ptr<gzFile_s> stream;

    static std::optional<IdxFile> open(const fs::path& path)
    {
        if (std::error_code ignored; !fs::is_regular_file(path, ignored))
            return std::nullopt;
        IdxFile file{path, {}, {gzopen(path.c_str(), "rbe"), gzclose}};
        std::array<uint8_t, 4> word{};
        const auto next = [&] { return gzread(file.stream.get(), word.data(), 4) == 4; };
        if (!next() || word[0] != 0 || word[1] != 0 || word[2] != 8
            || (word[3] != 1 && word[3] != 3))
            return std::nullopt;
        file.shape.resize(word[3]);
        for (int64_t& size : file.shape) {
            if (!next())
                return std::nullopt;
            for (const uint8_t byte : word)
                size = size << 8 | byte;
        }
        return file;
    }

    bool hasImages() const { return shape.size() == 3; }
    std::string name() const { return path.filename(); }
    /// What the two files of a pair have in common: "t10k".
    std::string setName() const
    {
        static const std::regex rest(R"(images?|labels?|idx\d?|ubyte|\.gz$|[-_.])");
        return std::regex_replace(lowercase(name()), rest, "");
    }

    void read(int64_t offset, std::span<uint8_t> bytes) const
    {
        const int64_t start = 4 + 4 * std::ssize(shape) + offset;
        if (gzseek(stream.get(), start, SEEK_SET) != start
            || gzfread(bytes.data(), 1, bytes.size(), stream.get()) != bytes.size())
            fail(name(), " is truncated or damaged");
    }
};

std::vector<IdxFile> filesIn(const fs::path& folder)
{
    static const std::regex usualName("idx|ubyte|images|labels", std::regex::icase);
    std::vector<IdxFile> files;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        if (!std::regex_search(entry.path().filename().string(), usualName))
            continue;
        if (auto file = IdxFile::open(entry.path()))
            files.push_back(std::move(*file));
    }
    // An unpacked file comes before its archive.
    std::ranges::sort(files, {}, &IdxFile::path);
    return files;
}

/// torchvision keeps them in MNIST/raw.
std::vector<IdxFile> filesBelow(const fs::path& folder)
{
    for (const char* inner : {".", "raw", "MNIST/raw"}) {
        if (std::vector<IdxFile> files = filesIn(folder / inner); !files.empty())
            return files;
    }
    return {};
}

IdxFile testImagesAmong(const std::vector<IdxFile>& files)
{
    std::map<std::string, IdxFile> all;
    std::map<std::string, IdxFile> tests;
    for (const IdxFile& file : files) {
        const std::string set = file.setName();
        if (file.hasImages())
            all.emplace(set, file);
        if (file.hasImages() && (set.ends_with("t10k") || set.ends_with("test")))
            tests.emplace(set, file);
    }
    const auto& candidates = tests.empty() ? all : tests;
    Strings names;
    for (const auto& [set, file] : candidates)
        names.push_back(file.name());
    if (names.empty())
        fail("it has IDX labels, but no IDX file of images");
    if (names.size() > 1)
        fail("it has several sets of images: ", abridged(names), ". Give one of these files");
    return candidates.begin()->second;
}

std::optional<IdxFile> partnerOf(const IdxFile& file)
{
    for (const IdxFile& other : filesIn(fs::absolute(file.path).parent_path())) {
        if (other.hasImages() != file.hasImages() && other.setName() == file.setName())
            return other;
    }
    return std::nullopt;
}

class IdxImages : public ImageSet {
public:
    IdxImages(const DataRequest& request, IdxFile images, const std::optional<IdxFile>& labels)
        : m_images(std::move(images))
    {
        m_path = request.path;
        m_decodesInParallel = false; // a gzipped file is quick only when read forwards
        if (m_images.shape.front() == 0)
            fail("it has no samples");
        const Image last = IdxImages::imageOf(m_images.shape.front() - 1);
        m_notes.push_back(concat("Images: ", m_images.name(), '.'));
        if (labels) {
            readLabels(*labels, request);
        } else {
            m_classNames = request.names.names();
            m_obstacle =
                "no IDX file of labels with a matching name lies beside " + m_images.name();
        }

        m_sources = {m_images.path, labels ? labels->path : m_images.path};
        m_preprocessing = choosePreprocessing(request.network, request.options.preprocessing,
                                              Preprocessing::Size{last.width, last.height},
                                              /*areGrey=*/true);
        const auto& inputs = request.network.program().listing().inputs;
        if (const Shape shape =
                inputs.empty() ? Shape() : inputs.front().recordedShape.value_or(Shape());
            shape.size() == 2 || shape.size() == 3)
            m_inputShape = shape;
    }

    int64_t size() const override { return m_images.shape.front(); }
    std::string sourceOf(int64_t sample) const override
    {
        return concat(m_images.name(), '[', sample, ']');
    }

private:
    Image imageOf(int64_t sample) const override
    {
        Image image(m_images.shape[2], m_images.shape[1], 3);
        std::vector<uint8_t> grey(image.pixels.size() / 3);
        const std::scoped_lock lock(m_mutex);
        m_images.read(sample * std::ssize(grey), grey);
        for (size_t i = 0; i < image.pixels.size(); ++i)
            image.pixels[i] = grey[i / 3];
        return image;
    }

    void readLabels(const IdxFile& file, const DataRequest& request)
    {
        if (file.shape.front() != m_images.shape.front()) {
            fail(m_images.name(), " has ", counted(m_images.shape.front(), "image"), ", but ",
                 file.name(), " has ", counted(file.shape.front(), "label"));
        }
        std::vector<uint8_t> bytes(file.shape.front());
        file.read(0, bytes);
        LabelTally tally(LabelStyle::Ids);
        for (const int label : bytes)
            m_labels.push_back(tally.add(std::to_string(label), std::ssize(m_labels)));
        adopt(mapLabels(tally, request));
    }

    IdxFile m_images;
    mutable std::mutex m_mutex;
};

} // namespace

bool holdsIdx(const fs::path& path)
{
    return IdxFile::open(path) || !filesBelow(path).empty();
}

std::shared_ptr<Dataset> openIdx(const DataRequest& request)
{
    const std::optional<IdxFile> given = IdxFile::open(request.path);
    const IdxFile file = given ? *given : testImagesAmong(filesBelow(request.path));
    const std::optional<IdxFile> partner = partnerOf(file);
    if (file.hasImages())
        return std::make_shared<IdxImages>(request, file, partner);
    if (!partner)
        fail("it has labels, and no IDX file of images with a matching name lies beside it");
    return std::make_shared<IdxImages>(request, *partner, file);
}

} // namespace moduscope
