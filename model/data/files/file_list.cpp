#include "model/data/files/file_list.h"

#include "model/data/files/folder_walk.h"
#include "model/data/image/image_set.h"
#include "model/data/image/masked_images.h"
#include "model/data/labels/class_mapping.h"
#include "model/data/sound/sound_files.h"
#include "model/graph/program.h"

#include <algorithm>
#include <set>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

bool isFile(const fs::path& path)
{
    std::error_code ignored;
    return fs::is_regular_file(path, ignored);
}

std::vector<fs::path> subfoldersOf(const fs::path& folder, int depth)
{
    constexpr size_t most = 200;
    std::vector<fs::path> found;
    std::error_code ignored;
    for (const fs::directory_entry& entry :
         fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
        if (entry.is_directory(ignored) && !entry.path().filename().string().starts_with('.')
            && found.size() < most)
            found.push_back(folder / entry.path().filename());
    }
    std::ranges::sort(found);
    for (size_t i = 0, count = found.size(); depth > 1 && i < count && found.size() < most; ++i)
        std::ranges::copy(subfoldersOf(fs::path(found[i]), depth - 1), std::back_inserter(found));
    return found;
}

/// Like fileNamedBy(). UrbanSound8K and its like keep each fold's files in a folder of their own.
std::string fileInRow(const fs::path& folder, const Columns& columns, size_t row, size_t column)
{
    const std::string cell(columns.cell(row, column));
    const std::string file = fileNamedBy(folder, cell);
    const std::optional<size_t> fold = file.empty() ? columns.find({"fold"}) : std::nullopt;
    return fold ? fileNamedBy(folder, concat("fold", columns.cell(row, *fold), '/', cell)) : file;
}

/// `Files` is ImageFiles or SoundFiles.
template <typename Files> class FileList : public Files {
public:
    FileList(const Columns& columns, const ColumnRoles& roles, const DataRequest& request)
    {
        this->m_path = request.path;
        m_folder = requireImageFolder(columns, roles.inputs.front(), request);
        m_notes = {roles.description};
        if (m_folder != request.path.parent_path() && m_folder != request.options.images)
            m_notes.push_back(concat("The ",
                                     roles.kind == Dataset::Kind::Sound ? "sounds" : "images",
                                     " are in ", m_folder.string(), '.'));
        std::set<std::string> parents;
        for (size_t row = 0; row < columns.rows; ++row) {
            request.progress.throwIfCancelled();
            const std::string cell(columns.cell(row, roles.inputs.front()));
            const std::string file = fileInRow(m_folder, columns, row, roles.inputs.front());
            m_files.push_back(file.empty() ? cell : file); // a missing one is listed as unreadable
            m_lines.push_back(columns.lineOf(row));
            parents.insert(parentOf(row));
        }
        const bool goesByFolders =
            !roles.label && roles.tags.empty() && parents.size() > 1 && !parents.contains("");
        LabelTally tally(goesByFolders ? LabelStyle::Folders : LabelStyle::Written);
        for (size_t row = 0; (roles.label || goesByFolders) && row < columns.rows; ++row)
            this->m_labels.push_back(tally.add(
                roles.label ? std::string(columns.cell(row, *roles.label)) : parentOf(row),
                m_lines[row]));
        if (goesByFolders)
            m_notes.emplace_back("Each file's folder is its class.");
        this->adopt(mapColumn(tally, request));
        this->prepare(request);
    }

    std::string sourceOf(int64_t sample) const override
    {
        return concat(m_files.at(sample), ", line ", m_lines.at(sample));
    }

private:
    using Files::m_files, Files::m_folder, Files::m_notes;

    std::string parentOf(size_t row) const
    {
        return fs::path(m_files[row]).parent_path().filename();
    }

    std::vector<int64_t> m_lines;
};

std::shared_ptr<Dataset> openMaskList(const Columns& columns, size_t images, size_t masks,
                                      const std::string& description, const DataRequest& request)
{
    MaskPairs found{.folder = requireImageFolder(columns, images, request), .notes = {description}};
    const fs::path maskFolder = requireImageFolder(columns, masks, request);
    for (size_t row = 0; row < columns.rows; ++row) {
        request.progress.throwIfCancelled();
        // One that is missing is listed as unreadable.
        const auto fileIn = [&](const fs::path& folder, size_t column) {
            const std::string cell(columns.cell(row, column));
            const std::string file = fileNamedBy(folder, cell);
            return file.empty()          ? cell
                : folder == found.folder ? file
                                         : fs::absolute(folder / file).string();
        };
        const MaskPairs::Pair& pair = found.pairs.emplace_back(MaskPairs::Pair{
            fileIn(found.folder, images), fileIn(maskFolder, masks), columns.lineOf(row)});
        if (pair.image == pair.mask && !pair.mask.empty())
            fail("line ", pair.line, " has ", pair.image,
                 " as its own mask. List both with their folders");
    }
    return openMaskedImages(std::move(found), request);
}

} // namespace

std::string fileNamedBy(const fs::path& folder, std::string cell)
{
    if (isNamedLikeSample(cell) && isFile(folder / cell))
        return cell;
    // A list made on Windows has backslashes, and those of Places365 start with a slash.
    std::ranges::replace(cell, '\\', '/');
    for (const std::string& name : {cell, cell.substr(cell.starts_with('/') ? 1 : 0)}) {
        for (const char* extension : {"", ".jpg", ".png", ".jpeg", ".JPEG", ".JPG", ".tif", ".tiff",
                                      ".bmp", ".webp", ".ppm", ".pgm", ".PNG"}) {
            if (isNamedLikeSample(name + extension) && isFile(folder / (name + extension)))
                return name + extension;
        }
    }
    return {};
}

bool takesImages(const Network& network)
{
    const std::vector<InputSpec>& inputs = network.program().listing().inputs;
    if (!inputs.empty() && inputs.front().recordedShape)
        return inputs.front().recordedShape->size() == 4;
    return std::ranges::any_of(network.outline().tensorNames(),
                               [&](const Outline::TensorName& name) {
                                   return network.tensor(name.tensor).value.shape().size() == 4;
                               });
}

std::optional<Table> tableOfSpacedList(std::string_view text)
{
    std::vector<Strings> rows;
    std::vector<int64_t> lines;
    int64_t number = 0;
    for (const std::string& raw : split(text, text.find('\n') == text.npos ? '\r' : '\n')) {
        const std::string_view line = trimmed(raw);
        if (++number; line.empty() || line.starts_with('#'))
            continue;
        if (rows.empty() && line.find_first_of(",;\t|") != line.npos)
            return std::nullopt;
        // A path may have spaces in it, and ends with its extension.
        Strings cells = split(line, ' ');
        if (const auto last = std::ranges::find_if(cells, isNamedLikeSample); last != cells.end()) {
            *last = join({cells.begin(), last + 1}, " ");
            cells.erase(cells.begin(), last);
        }
        std::erase(cells, "");
        // So may the name of a class.
        if (cells.size() > 2 && isNamedLikeSample(cells[0]) && !isNumber(cells.back())
            && !isNumber(cells[1]))
            cells = {cells[0], join({cells.begin() + 1, cells.end()}, " ")};
        if (cells.size() < 2 || (!rows.empty() && cells.size() != rows.front().size()))
            return std::nullopt;
        rows.push_back(std::move(cells));
        lines.push_back(number);
    }
    return rows.empty() ? std::nullopt : std::optional(Table(rows, std::move(lines)));
}

std::optional<fs::path> findImageFolder(const Columns& columns, size_t column,
                                        const DataRequest& request)
{
    constexpr size_t tried = 8;
    const size_t count = std::min(tried, columns.rows);
    const auto countIn = [&](const fs::path& folder) {
        size_t found = 0;
        for (size_t i = 0; i < count; ++i)
            found += fileInRow(folder, columns, i * columns.rows / count, column).empty() ? 0 : 1;
        return found;
    };
    const bool isGiven = !request.options.images.empty();
    fs::path home = isGiven ? request.options.images : request.path.parent_path();
    const size_t atHome = countIn(home);
    if (2 * atHome > count)
        return home;

    std::vector<fs::path> folders = subfoldersOf(home, 2);
    // Food-101, Oxford Pets, VOC, ESC-50 and COCO keep their lists in a folder beside that of the
    // files. COCO's instances_val2017.json is for val2017.
    const std::string part = split(request.path.stem().string(), '_').back();
    for (const std::string& usual : Strings{"../images", "../JPEGImages", "../../JPEGImages",
                                            "../audio", "../" + part, "../images/" + part}) {
        if (!isGiven)
            folders.push_back(home / usual);
    }
    std::erase_if(folders, [&](const fs::path& folder) { return 2 * countIn(folder) <= count; });
    std::set<fs::path> distinct;
    std::erase_if(folders, [&](const fs::path& folder) {
        return !distinct.insert(fs::canonical(folder)).second;
    });
    // "train" goes with trainLabels.csv, and "val_images" with val.csv.
    const auto isNamesake = [stem = loosely(request.path.stem().string())](const fs::path& folder) {
        const std::string name = loosely(folder.filename().string());
        return !name.empty() && !stem.empty()
            && (stem.find(name) != stem.npos || name.find(stem) != name.npos);
    };
    if (std::ranges::any_of(folders, isNamesake))
        std::erase_if(folders, std::not_fn(isNamesake));
    if (folders.size() > 1) {
        fail("it is unclear which folder has its images: ",
             abridged({folders.begin(), folders.end()}), " could. Give it with --images");
    }
    if (folders.empty())
        return atHome > 0 ? std::optional(home) : std::nullopt;
    return folders.front();
}

fs::path requireImageFolder(const Columns& columns, size_t column, const DataRequest& request)
{
    const std::optional<fs::path> folder = findImageFolder(columns, column, request);
    if (!folder) {
        fail("the ", isNamedLikeSound(columns.cell(0, column)) ? "sounds" : "images",
             " that it lists, such as ", inQuotes(shortened(columns.cell(0, column), 60)),
             request.options.images.empty() ? ", are not beside it. Give their folder with --images"
                                            : ", are not in " + request.options.images.string());
    }
    return *folder;
}

std::shared_ptr<Dataset> openFileList(const Columns& columns, const ColumnRoles& roles,
                                      const DataRequest& request)
{
    if (roles.hasMasks)
        return openMaskList(columns, roles.inputs.front(), roles.label.value(), roles.description,
                            request);
    if (roles.kind == Dataset::Kind::Sound)
        return std::make_shared<FileList<SoundFiles>>(columns, roles, request);
    return std::make_shared<FileList<ImageFiles>>(columns, roles, request);
}

} // namespace moduscope
