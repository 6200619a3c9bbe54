#include "widgets/shell/save_menu.h"

#include "model/base/atomic_file.h"
#include "model/base/checksum.h"
#include "model/base/files.h"
#include "model/data/table/corrected_table.h"
#include "model/diagnosis/page_sections.h"
#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "model/eval/report/findings_files.h"
#include "model/eval/report/result_files.h"
#include "model/eval/report/review_page.h"
#include "widgets/common/file_dialogs.h"

#include <QClipboard>
#include <QFileInfo>
#include <QGuiApplication>

#include <algorithm>
#include <sstream>

namespace moduscope {
namespace {

ReviewContext contextOf(const EvaluationResult& run)
{
    ReviewContext context{.title = run.dataName().toStdString(),
                          .network = run.network.get(),
                          .data = run.dataset.get(),
                          .options = run.data.options};
    if (run.network) {
        context.title = concat(run.model.toStdString(), " on ", context.title);
        context.facts = {{"Model", run.model.toStdString()},
                         {"Recipe", run.recipeText().toStdString()}};
    }
    const std::string notes = run.dataset ? ". " + join(run.dataset->notes(), " ") : "";
    context.facts.emplace_back(run.network ? "Data" : "Predictions",
                               run.dataName().toStdString() + notes);
    return context;
}

/// Whether saving there would destroy what the run was read from.
bool isSourceOf(const EvaluationResult& run, const QString& path)
{
    if (run.dataset && QFileInfo::exists(path) && run.dataset->isReadFrom(toPath(path)))
        return true;
    const QStringList sources = {run.files.path,          run.files.predicted,
                                 run.files.labels,        run.files.labelMap,
                                 fromPath(run.data.path), fromPath(run.data.options.labels)};
    return QFileInfo::exists(path) && std::ranges::any_of(sources, [&path](const QString& source) {
               return QFileInfo(source) == QFileInfo(path);
           });
}

/// Returns the way from the table to the copy. That is in a folder, as the names of its samples
/// may have the file's.
std::filesystem::path copyBeside(const std::filesystem::path& data,
                                 const std::filesystem::path& table)
{
    std::filesystem::path way = concat(table.stem().string(), '-', sha256Of(data).substr(0, 12));
    create_directory(table.parent_path() / way);
    way /= data.filename();
    AtomicFile copy(table.parent_path() / way);
    copy.write([&](std::ostream& stream) { stream << openForReading(data).rdbuf(); });
    copy.commit();
    return way;
}

} // namespace

SaveMenu::SaveMenu(Workspace& workspace, QWidget* parent)
    : QMenu(tr("Save res&ults"), parent)
    , m_workspace(workspace)
{
    addFile(tr("Review as one &HTML page…"), "-review.html",
            [](const Subject& subject, std::ostream& stream, const Progress& progress) {
                const EvaluationResult& run = *subject.run;
                ReviewContext context = contextOf(run);
                for (const auto& entry : subject.decisions)
                    context.settled.insert(entry.first);
                context.sections = diagnosisSections(run.evaluation, context,
                                                     obstacleToEmbedding(run).isEmpty(), progress);
                writeReviewPage(run.evaluation, context, stream, progress);
            });
    addSeparator();
    const auto report = [](ReportFormat format) {
        return [format](const Subject& subject, std::ostream& stream, const Progress&) {
            writeReport(subject.run->evaluation, format, stream);
        };
    };
    addFile(tr("Report as &text…"), "-report.txt", report(ReportFormat::Text));
    addFile(tr("Report as &JSON…"), "-report.json", report(ReportFormat::Json));
    addFile(tr("Report as C&SV…"), "-report.csv", report(ReportFormat::Csv));
    addAction(tr("&Copy the report"), this, [this] {
        std::ostringstream text;
        writeReport(m_workspace.evaluator.result()->evaluation, ReportFormat::Text, text);
        QGuiApplication::clipboard()->setText(toQt(text.str()));
        emit m_workspace.reporter.done(tr("Copied the report."), {});
    });
    addSeparator();
    addFile(tr("&Predictions as CSV…"), "-predictions.csv",
            [](const Subject& subject, std::ostream& stream, const Progress&) {
                writePredictions(subject.run->evaluation, subject.run->dataset.get(), stream);
            });
    addFile(tr("Corrected &labels as CSV…"), "-labels.csv",
            [](const Subject& subject, std::ostream& stream, const Progress&) {
                const Dataset& data = *subject.run->dataset;
                writeCorrectedTable(data, subject.run->corrections,
                                    subject.hasPassingData
                                        ? copyBeside(data.originalPath(), subject.target)
                                        : absolute(data.originalPath()).lexically_normal(),
                                    stream);
            });
    QAction* labels = actions().back();
    addFile(tr("&Boxes as COCO results…"), "-results.json",
            [](const Subject& subject, std::ostream& stream, const Progress&) {
                writeCocoResults(subject.run->evaluation, subject.run->dataset.get(), stream);
            });
    const auto follow = [this, labels, boxes = actions().back()] {
        const RunPtr& run = m_workspace.evaluator.result();
        menuAction()->setEnabled(run != nullptr);
        labels->setVisible(run && run->dataset && !run->corrections.empty());
        boxes->setVisible(run && run->dataset && run->evaluation.task == &detection());
    };
    connect(&workspace.evaluator, &Evaluator::resultChanged, this, follow);
    follow();
}

void SaveMenu::addFile(const QString& text, const QString& ending, const Writer& write)
{
    const QString title = QString(text).remove('&').remove("…");
    addAction(text, this, [this, title, ending, write] {
        const RunPtr run = m_workspace.evaluator.result();
        const Subject asked{run, run->decisionsIn(m_workspace.evaluator.decisions()),
                            run->dataset
                                && m_workspace.scratch.contains(run->dataset->originalPath())};
        const auto save = [asked, write](const QString& path, const Progress& progress) {
            inContext(path.toStdString(), [&] {
                if (isSourceOf(*asked.run, path))
                    fail("the run was read from this file; choose another name");
                Subject subject = asked;
                subject.target = toPath(path);
                AtomicFile file(subject.target);
                file.write([&](std::ostream& stream) { write(subject, stream, progress); });
                progress.throwIfCancelled();
                file.commit();
            });
            return path;
        };
        const QString stem =
            QFileInfo(run->network ? run->model : run->dataName()).completeBaseName();
        askForTarget(parentWidget(), title, "*." + QFileInfo(ending).suffix(), stem + ending,
                     [this, save](const QString& path) {
                         saveInBackground(m_workspace.jobs, m_workspace.reporter,
                                          std::bind_front(save, path));
                     });
    });
}

} // namespace moduscope
