#include "tests/qt/drivers/project_driver.h"

#include "model/base/checksum.h"
#include "model/document/convert.h"
#include "model/eval/metrics/score_table.h"
#include "model/eval/tasks/tokens/entities.h"
#include "widgets/shell/offer_bar.h"

#include <QFileInfo>
#include <QTableView>

namespace moduscope::test {
namespace {

template <typename Value> std::string digestOf(const std::vector<Value>& values)
{
    return sha256OfBytes(
               {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)})
        .substr(0, 12);
}

std::vector<char> withoutPadding(const std::vector<Prediction>& predictions)
{
    std::vector<char> bytes;
    for (const Prediction& prediction : predictions)
        std::copy_n(reinterpret_cast<const char*>(&prediction),
                    offsetof(Prediction, loss) + sizeof(float), std::back_inserter(bytes));
    return bytes;
}

QString contentsOf(const EvaluationResult& run)
{
    const Evaluation& result = run.evaluation;
    Strings parts = {result.summary(),
                     result.details(),
                     result.ignoredText(),
                     run.report.text(),
                     digestOf(withoutPadding(result.predictions)),
                     digestOf(result.matrix.cells),
                     digestOf(std::vector<char>(result.hits.begin(), result.hits.end())),
                     join(result.sources),
                     join(result.notes),
                     join(result.warnings),
                     result.calibration.isEmpty() ? "" : realText(result.calibration.error()),
                     result.entities ? result.entities->text() : "",
                     run.dataset ? concat("data of look ", int(run.look)) : "no data"};
    for (int64_t id = 0; result.scores && id < result.scores->classes(); ++id)
        parts.push_back(digestOf(result.scores->column(id)) + digestOf(result.scores->truths()));
    return QStringList{run.title(), run.model, run.dataName(), toQt(join(parts))}.join(" | ");
}

} // namespace

ProjectDriver::ProjectDriver()
    : PlanDriver({})
{
}

void ProjectDriver::openCopies(const QStringList& fixtures, const QString& target)
{
    QStringList copies;
    for (const QString& name : fixtures) {
        copies.append(target + '/' + name);
        copyAll(fixture(name), copies.back());
    }
    drop(copies);
}

void ProjectDriver::scale(const QString& selector, const QString& factor)
{
    chooseFromMenu("Transform", "Scale weights");
    type("select", selector);
    type("factor", factor);
    clickInDialog("Apply");
}

void ProjectDriver::pin(const QString& path)
{
    showPanel("Activations");
    clickRow(path);
    use("pin");
}

void ProjectDriver::keepTrial()
{
    showPanel("Trials");
    pick("trialScope", 1);
    use("startTrial");
    use("keepTrial");
}

void ProjectDriver::gatherStudies()
{
    showPanel("Sweep");
    use("startSweep");
    showPanel("Probes");
    probe();
    showPanel("Trials");
    use("startTrial");
}

QStringList ProjectDriver::studies()
{
    QStringList lines;
    for (const char* table : {"cutTable", "sweepTable", "trialTable"}) {
        const int columns = reach<QTableView>(table).model()->columnCount();
        wait();
        for (int column = 0; column < columns; ++column)
            lines.append(cells(table, column).join('|'));
    }
    for (const char* name : {"suggestion", "cutCaption", "sweepSummary", "trialSummary"})
        lines.append(label(name));
    for (const IndexedMatrixPtr& matrix : workspace.studies.prober.result()->matrices)
        lines.append(toQt(digestOf(matrix->matrix.cells) + join(matrix->matrix.names)));
    return lines << toQt(digestOf(workspace.studies.tuner.trials().at(0).tuning->losses));
}

void ProjectDriver::saveAs(const QString& path)
{
    press(Qt::CTRL | Qt::SHIFT | Qt::Key_S);
    answerFileDialog(path);
}

void ProjectDriver::leaveAsAfterACrash()
{
    waitForAutosave();
    const QString copy =
        ScratchFolder::home() + "/window-" + QUuid::createUuid().toString(QUuid::Id128);
    copyAll(fromPath(workspace.scratch.path()), copy);
    QFile::remove(copy + "/lock");
}

void ProjectDriver::waitForAutosave()
{
    if (!QTest::qWaitFor([this] { return workspace.autosaver.isIdle(); }, 60'000))
        fail("autosaving did not end");
}

QStringList ProjectDriver::contents() const
{
    const ProjectState state = workspace.project.state();
    const DataOptions& options = state.data.options;
    QStringList lines = toQt(state.history.captions());
    const Network& network = *state.history.network();
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        const TensorEntry& entry = network.tensor(name.tensor);
        lines.append(
            toQt(concat(name.name, ' ', stateName(entry), digestOf(entry.value.toFloats()))));
    }
    for (const Record& record : workspace.pins.recording().records)
        lines.append(record.name);
    lines.append(toQt(concat(displayName(state.data.path), options.labelMap.text(),
                             options.labels.filename(), options.preprocessing.resize.value_or(0),
                             numbersText(options.preprocessing.mean), options.maxLength,
                             precisionName(state.run.precision), state.isExact,
                             state.reviewed ? state.reviewed->number : 0)));
    for (const RunPtr& run : state.runs)
        lines.append(contentsOf(*run));
    return lines + standing();
}

QStringList ProjectDriver::standing() const
{
    QStringList causes;
    for (const RunPtr& run : workspace.evaluator.runs()) {
        const QString cause = workspace.evaluator.whyStale(*run);
        causes.append(cause.isEmpty() ? "current" : cause);
    }
    return causes;
}

QString ProjectDriver::offer(const QString& barName) const
{
    return find<OfferBar>(barName).text();
}

void copyAll(const QString& from, const QString& to)
{
    namespace fs = std::filesystem;
    inContext(to.toStdString(), [&] {
        fs::create_directories(toPath(to).parent_path());
        fs::copy(toPath(from), toPath(to),
                 fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    });
}

QByteArray bytesIn(const QString& path)
{
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        fail("cannot read ", path.toStdString());
    return file.readAll();
}

} // namespace moduscope::test
