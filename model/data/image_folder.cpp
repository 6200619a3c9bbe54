#include "model/data/image_folder.h"

#include <ATen/ops/stack.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <set>
#include <thread>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

struct ClassFolder {
    std::string name;
    /// Relative to the data set's folder.
    std::vector<fs::path> images;
};

bool isHidden(const fs::path& path)
{
    const std::string name = path.filename();
    return name.starts_with('.') || name == "__MACOSX" || name == "__pycache__";
}

std::vector<fs::directory_entry> sortedEntries(const fs::path& folder)
{
    std::vector<fs::directory_entry> entries;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        if (!isHidden(entry.path()))
            entries.push_back(entry);
    }
    std::sort(entries.begin(), entries.end());
    return entries;
}

/// A folder's own files come before those of its subfolders. `open` guards against link cycles.
void findImages(const fs::path& root, const fs::path& relative, std::set<fs::path> open,
                std::vector<fs::path>& images, Strings& others)
{
    static const std::set<std::string> extensions = {".jpg", ".jpeg", ".png", ".jpe", ".jfif"};
    if (!open.insert(fs::canonical(root / relative)).second)
        return;
    std::vector<fs::path> subfolders;
    for (const fs::directory_entry& entry : sortedEntries(root / relative)) {
        const fs::path path = relative / entry.path().filename();
        if (std::error_code ignored; entry.is_directory(ignored))
            subfolders.push_back(path);
        else if (extensions.contains(lowercase(path.extension().string())))
            images.push_back(path);
        else
            others.push_back(path);
    }
    for (const fs::path& subfolder : subfolders)
        findImages(root, subfolder, open, images, others);
}

class ImageFolder : public Dataset {
public:
    ImageFolder(const fs::path& path, const Network& network, const DataOptions& options,
                const ClassNames& names)
    {
        m_path = path;
        const std::vector<ClassFolder> folders = findClassFolders();
        const std::vector<int64_t> ids = assignIds(folders, options, names);
        Strings mapping;
        for (size_t i = 0; i < folders.size(); ++i) {
            mapping.push_back(concat(folders[i].name, " = ", ids[i]));
            m_files.insert(m_files.end(), folders[i].images.begin(), folders[i].images.end());
            m_labels.resize(m_files.size(), ids[i]);
        }
        m_notes.push_back(concat("Class ids: ", abridged(mapping, 12), '.'));

        m_preprocessing = choosePreprocessing(network, options.preprocessing, commonSize());
        if (options.preprocessing.isEmpty() && !network.origin().preprocessing) {
            m_warnings.push_back(concat("No preprocessing was given, so this was chosen: ",
                                        m_preprocessing.describe(), '.'));
        } else {
            m_notes.push_back(concat("Preprocessing: ", m_preprocessing.describe(), '.'));
        }
    }

    int64_t size() const override { return std::ssize(m_files); }
    std::string sourceOf(int64_t sample) const override { return m_files.at(sample); }

    Batch read(int64_t first, int64_t count) const override
    {
        std::vector<Decoded> decoded(count);
        decodeAll(first, decoded);
        Batch batch;
        std::vector<at::Tensor> images;
        for (int64_t i = 0; i < count; ++i) {
            const Tensor& image = decoded[i].image;
            if (!image.defined()) {
                batch.unreadable.push_back(
                    concat(sourceOf(first + i), " (", decoded[i].problem, ')'));
                continue;
            }
            if (!images.empty() && image.torch().sizes() != images.front().sizes())
                break;
            images.push_back(image.torch());
            batch.samples.push_back(first + i);
        }
        if (!images.empty())
            batch.inputs.push_back({"images", Tensor(at::stack(images))});
        return batch;
    }

private:
    struct Decoded {
        Tensor image;
        std::string problem;
    };

    void decodeAll(int64_t first, std::vector<Decoded>& decoded) const
    {
        std::atomic<size_t> next = 0;
        const auto work = [&] {
            for (size_t i = next++; i < decoded.size(); i = next++) {
                try {
                    decoded[i].image =
                        m_preprocessing.apply(readImage(m_path / m_files[first + i]));
                } catch (const std::exception& exception) {
                    decoded[i].problem = toError(exception).what();
                }
            }
        };
        std::vector<std::jthread> helpers;
        while (helpers.size() + 1
               < std::min<size_t>(std::thread::hardware_concurrency(), decoded.size()))
            helpers.emplace_back(work);
        work();
    }

    std::vector<ClassFolder> findClassFolders()
    {
        std::vector<ClassFolder> folders;
        Strings others;
        Strings empty;
        for (const fs::directory_entry& entry : sortedEntries(m_path)) {
            if (std::error_code ignored; !entry.is_directory(ignored))
                continue;
            ClassFolder& folder = folders.emplace_back(ClassFolder{entry.path().filename(), {}});
            findImages(m_path, folder.name, {fs::canonical(m_path)}, folder.images, others);
            if (folder.images.empty())
                empty.push_back(folder.name);
        }
        if (folders.empty())
            fail("it has no class folders. Put the images of each class into a folder of its own");
        if (empty.size() == folders.size())
            fail("its class folders hold no JPEG or PNG image");
        if (!empty.empty())
            m_warnings.push_back(concat("Class folders without images: ", abridged(empty), '.'));
        if (!others.empty()) {
            m_warnings.push_back(concat("Left out ", counted(std::ssize(others), "file"),
                                        " other than JPEG and PNG: ", abridged(others, 3), '.'));
        }
        return folders;
    }

    static std::vector<int64_t> idsByName(const std::vector<ClassFolder>& folders,
                                          const ClassNames& names, Strings& unknown)
    {
        std::vector<int64_t> ids;
        for (const ClassFolder& folder : folders) {
            const auto id = names.find(folder.name);
            if (!id && !folder.images.empty())
                unknown.push_back(folder.name);
            ids.push_back(id.value_or(ignoredLabel));
        }
        return ids;
    }

    static bool areNumbered(const std::vector<ClassFolder>& folders)
    {
        return std::ranges::all_of(folders, [](const ClassFolder& folder) {
            return folder.name.size() < 9
                && folder.name.find_first_not_of("0123456789") == std::string::npos;
        });
    }

    std::vector<int64_t> assignIds(const std::vector<ClassFolder>& folders,
                                   const DataOptions& options, ClassNames names)
    {
        Strings unknown;
        std::vector<int64_t> ids = idsByName(folders, names, unknown);
        if (const fs::path own = m_path / "index_to_name.json";
            options.labels.empty() && !unknown.empty() && fs::exists(own)) {
            m_warnings.push_back(concat(names.isEmpty()
                                            ? "No class names were given"
                                            : "The model's class names do not cover the folders",
                                        ", so the folder's index_to_name.json is used."));
            names = ClassNames::load(own);
            unknown.clear();
            ids = idsByName(folders, names, unknown);
        }
        m_classNames = names.names();
        if (unknown.empty())
            return ids;
        if (std::ranges::count(ids, ignoredLabel) < std::ssize(ids)) {
            fail("no class is named like the folder ", abridged(unknown), " in ",
                 options.labels.empty() ? "the known class names" : options.labels.string(), '.',
                 suggestion(unknown.front(), names.names()));
        }
        // Folders 0, 1, 2 beside a list of names can only mean ids.
        if (!names.isEmpty() && areNumbered(folders)) {
            std::ranges::transform(folders, ids.begin(),
                                   [](const auto& f) { return std::stoll(f.name); });
            return ids;
        }

        if (!names.isEmpty())
            m_warnings.emplace_back(
                "No folder is named like a known class, so they count up in sorted order.");
        if (names.names().size() != folders.size())
            m_classNames.clear();
        const bool takesFolderNames = m_classNames.empty();
        Strings misnumbered;
        for (size_t i = 0; i < folders.size(); ++i) {
            ids[i] = int64_t(i);
            if (takesFolderNames)
                m_classNames.push_back(folders[i].name);
            if (std::strtoll(folders[i].name.c_str(), nullptr, 10) != ids[i])
                misnumbered.push_back(concat(inQuotes(folders[i].name), " is class ", i));
        }
        if (areNumbered(folders) && !misnumbered.empty()) {
            m_warnings.push_back(concat("Folders are sorted as text, as ImageFolder does, so ",
                                        abridged(misnumbered, 3),
                                        ". Give class names to change that."));
        }
        return ids;
    }

    /// Judged from a few images spread over the data set.
    std::optional<Preprocessing::Size> commonSize() const
    {
        constexpr size_t probes = 8;
        std::optional<Preprocessing::Size> common;
        for (size_t i = 0; i < m_files.size(); i += m_files.size() / probes + 1) {
            try {
                const Image image = readImage(m_path / m_files[i]);
                const Preprocessing::Size size{image.width, image.height};
                if (common && common != size)
                    return std::nullopt;
                common = size;
            } catch (const Error&) {
                continue; // reported when its turn comes
            }
        }
        return common;
    }

    std::vector<fs::path> m_files;
    Preprocessing m_preprocessing;
};

} // namespace

std::shared_ptr<const Dataset> openImageFolder(const fs::path& path, const Network& network,
                                               const DataOptions& options, const ClassNames& names)
{
    return std::make_shared<ImageFolder>(path, network, options, names);
}

} // namespace moduscope
