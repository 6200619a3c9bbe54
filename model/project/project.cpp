#include "model/project/project.h"

#include "model/base/atomic_file.h"
#include "model/base/files.h"
#include "model/base/zip_reader.h"
#include "model/inspect/fingerprint.h"
#include "model/project/pieces.h"
#include "model/project/project_json.h"
#include "model/project/run_file.h"
#include "model/project/studies_json.h"

#include <algorithm>
#include <set>
#include <utility>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

const std::string indexName = "project.json";
const std::string studiesName = "studies.json";
constexpr uint64_t largestIndex = uint64_t{64} << 20;
/// Marks an entry of the archive. All other paths start with a dot.
constexpr std::string_view inside = "project:";

/// With the links among its folders resolved, so that ".." leads where it seems to. The file's own
/// name stays, since a Hugging Face snapshot is a folder of links.
fs::path located(const fs::path& path)
{
    const fs::path whole = fs::absolute(path);
    const fs::path named = whole.has_filename() ? whole : whole.parent_path();
    std::error_code error;
    const fs::path folder = fs::weakly_canonical(named.parent_path(), error);
    return (error ? named : folder / named.filename()).lexically_normal();
}

fs::path folderOf(const fs::path& project)
{
    return fs::weakly_canonical(fs::absolute(project)).parent_path();
}

bool liesIn(const fs::path& file, const fs::path& folder)
{
    return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
}

/// The entry must outlive them.
Pieces piecesOfEntry(ZipReader::Entry& entry)
{
    return [&entry] {
        std::string piece(std::min(entry.size() - entry.position(), uint64_t{1} << 20), '\0');
        if (!piece.empty())
            entry.read(piece);
        return piece;
    };
}

/// Turns paths into the texts that stand for them, and collects the files to take in.
struct PathCollector {
    fs::path target;
    Enclosing enclosing;
    fs::path folder = folderOf(target);
    std::map<fs::path, std::string> embedded;

    std::string operator()(const fs::path& path, bool travels)
    {
        if (path.empty())
            return {};
        const fs::path file = located(path);
        std::error_code ignored;
        if (fs::equivalent(file, target, ignored))
            fail("the project needs that file, so it cannot take its place");
        // One that has vanished is referred to, so that all else is saved.
        if (((travels && enclosing.ofSteps) || liesIn(file, enclosing.folder))
            && fs::is_regular_file(file, ignored)) {
            const std::string name =
                concat("files/", embedded.size() + 1, '/', file.filename().string());
            return concat(inside, embedded.emplace(file, name).first->second);
        }
        const std::string relative = file.lexically_relative(folder);
        return relative.starts_with("../") ? relative : "./" + relative;
    }
};

/// Turns those texts back into paths, and writes out the files that were taken in.
struct PathFinder {
    const ZipReader& archive;
    fs::path folder;
    fs::path filesFolder;
    const Progress& progress;
    fs::path oldFolder;
    std::map<std::string, fs::path> extracted;

    fs::path operator()(const std::string& text)
    {
        if (text.starts_with(inside))
            return extract(text.substr(inside.size()));
        if (text.empty())
            return {};
        // The project has moved either with its files or without them.
        const fs::path here = (folder / text).lexically_normal();
        const fs::path there = (oldFolder / text).lexically_normal();
        std::error_code ignored;
        return !fs::exists(here, ignored) && fs::exists(there, ignored) ? there : here;
    }

    fs::path extract(const std::string& name)
    {
        if (const auto known = extracted.find(name); known != extracted.end())
            return known->second;
        // No name in an archive may lead out of the folder.
        const fs::path own = fs::path(name).filename();
        if (own.empty() || own == "." || own == ".." || name.find('\0') != name.npos)
            fail(inQuotes(name), " is no name for a file");
        ZipReader::Entry entry = archive.open(name);
        const fs::path path = filesFolder / std::to_string(extracted.size() + 1) / own;
        inContext(path.string(), [&] {
            fs::create_directories(path.parent_path());
            savePieces(cancellable(piecesOfEntry(entry), progress), path);
        });
        return extracted[name] = path;
    }
};

ZipReader openArchive(const fs::path& path)
{
    if (!ZipReader::looksLikeZip(readStart(path, 4)))
        fail("this is not a Moduscope project");
    ZipReader archive(path);
    archive.checkUnpackedSize();
    if (archive.status(indexName).size > largestIndex)
        fail(indexName, " is larger than ", bytesText(largestIndex));
    return archive;
}

/// `places` gets where the runs' evaluations are.
Project readIndex(PathFinder& finder, Strings& places)
{
    const auto readerFor = [&finder](const fs::path& oldFolder) {
        finder.oldFolder = oldFolder;
        return PathReader(std::ref(finder));
    };
    return parseProject(finder.archive.read(indexName), readerFor, places);
}

Evaluation readEvaluation(const std::string& name, const PathFinder& finder)
{
    ZipReader::Entry entry = finder.archive.open(name);
    return parseRun([&](std::span<char> buffer) { entry.read(buffer); }, entry.size(),
                    finder.progress);
}

void readRun(ProjectRun& run, const std::string& place, PathFinder& find)
{
    run.evaluation = std::make_shared<Evaluation>(
        place.starts_with(inside) ? readEvaluation(place.substr(inside.size()), find)
                                  : loadRun(find(place), find.progress));
}

std::string probeEntry(size_t probe)
{
    return concat("probes/", probe + 1);
}

void addStudies(const Studies& studies, PathCollector& collector, std::vector<ZipEntry>& entries,
                const Progress& progress)
{
    entries.push_back({studiesName, piecesOfText(studiesText(studies, std::ref(collector)))});
    for (size_t probe = 0; studies.probes && probe < studies.probes->probes.size(); ++probe)
        entries.push_back(
            {probeEntry(probe),
             cancellable(piecesOfRun({studies.probes, &studies.probes->probes[probe].heldOut}),
                         progress)});
}

Studies readStudies(PathFinder& finder)
{
    if (!finder.archive.contains(studiesName))
        return {};
    return inContext(studiesName, [&] {
        if (finder.archive.status(studiesName).size > largestIndex)
            fail("it is larger than ", bytesText(largestIndex));
        return parseStudies(finder.archive.read(studiesName), std::ref(finder), [&](size_t probe) {
            return readEvaluation(probeEntry(probe), finder);
        });
    });
}

} // namespace

std::optional<std::string> Project::adaptTo(const Network& opened)
{
    const std::string present = fingerprintOf(unbound(opened));
    if (fingerprintsAgree(fingerprint, present))
        return std::nullopt;
    if (tensorsAgree(fingerprint, present) || !tensorsAgree(editedFingerprint, present))
        return displayName(model)
            + " is not what it was. The edits are applied to it as it is now.";
    for (Step& step : recipe)
        step.enabled = false;
    return displayName(model)
        + " has been replaced by the edited model, so the steps are switched off.";
}

bool isProject(const fs::path& path)
{
    // The index is written first, so even a truncated project is known as one.
    constexpr size_t firstName = 30;
    try {
        const std::string start = readStart(path, firstName + indexName.size());
        return ZipReader::looksLikeZip(start)
            && (start.ends_with(indexName)
                || (path.extension() == ".moduscope" && ZipReader(path).contains(indexName)));
    } catch (const std::exception&) {
        return false;
    }
}

void saveProject(const Project& project, const fs::path& path, const Enclosing& enclosing,
                 const Progress& progress)
{
    inContext(path.string(), [&] {
        AtomicFile file(path);
        PathCollector collector{
            path,
            {enclosing.ofSteps,
             enclosing.folder.empty() ? fs::path() : fs::weakly_canonical(enclosing.folder)}};
        std::vector<ZipEntry> entries = {{indexName}};
        Strings places;
        for (const ProjectRun& run : project.runs) {
            if (!run.file.empty()) {
                places.push_back(collector(run.file, false));
                continue;
            }
            entries.push_back(
                {concat("runs/", run.number), cancellable(piecesOfRun(run.evaluation), progress)});
            places.push_back(concat(inside, entries.back().name));
        }
        entries.front().content =
            piecesOfText(projectText(project, collector.folder, std::ref(collector), places));
        addStudies(project.studies, collector, entries, progress);
        for (const auto& [source, name] : collector.embedded)
            entries.push_back({name, cancellable(piecesOfFile(source), progress)});
        file.write([&](std::ostream& stream) { writeZip(std::move(entries), stream); });
        file.commit();
    });
}

Project loadProject(const fs::path& path, const fs::path& folder, const Progress& progress)
{
    return inContext(path.string(), [&] {
        const ZipReader archive = openArchive(path);
        PathFinder finder{archive, folderOf(path), folder, progress};
        Strings places;
        Project project = readIndex(finder, places);
        // Otherwise a small file could fill the memory.
        if (std::set(places.begin(), places.end()).size() != places.size())
            fail("two of its runs have the same evaluation");
        for (size_t index = 0; index < places.size(); ++index) {
            ProjectRun& run = project.runs[index];
            inContext(concat("run ", run.number), [&] { readRun(run, places[index], finder); });
        }
        project.studies = readStudies(finder);
        return project;
    });
}

Project loadProjectWithLastRun(const fs::path& path, const fs::path& folder,
                               const Progress& progress)
{
    return inContext(path.string(), [&] {
        const ZipReader archive = openArchive(path);
        PathFinder finder{archive, folderOf(path), folder, progress};
        Strings places;
        Project project = readIndex(finder, places);
        const auto bringsWeights = [](const Step& step) {
            return step.enabled && step.options.contains("path");
        };
        std::vector<ProjectRun> runs = std::exchange(project.runs, {});
        for (size_t index = runs.size(); index-- > 0 && project.runs.empty();) {
            ProjectRun& run = runs[index];
            if (!run.stepsBefore || !run.trial.empty()
                || std::any_of(project.recipe.begin() + std::ptrdiff_t(*run.stepsBefore),
                               project.recipe.end(), bringsWeights))
                continue;
            inContext(concat("run ", run.number), [&] { readRun(run, places[index], finder); });
            project.runs.push_back(std::move(run));
        }
        project.reviewed = 0;
        return project;
    });
}

Project skimProject(const fs::path& path)
{
    return inContext(path.string(), [&] {
        Strings places;
        const auto asWritten = [](const fs::path&) {
            return PathReader([](const std::string& text) { return text; });
        };
        return parseProject(openArchive(path).read(indexName), asWritten, places);
    });
}

} // namespace moduscope
