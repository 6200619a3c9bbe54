#include "widgets/dialogs/data_settings_dialog.h"

#include "model/document/convert.h"
#include "model/document/window_words.h"
#include "widgets/common/banner.h"
#include "widgets/common/plain_text.h"
#include "widgets/dialogs/data_form.h"
#include "widgets/dialogs/mapping_editor.h"
#include "widgets/dialogs/mapping_model.h"

#include <QDialogButtonBox>
#include <QGridLayout>
#include <QListWidget>
#include <QPointer>
#include <QScrollArea>

namespace moduscope {

DataSettingsDialog::DataSettingsDialog(DataSource& source, QWidget* parent)
    : QDialog(parent)
    , m_source(source)
    , m_form(new DataForm(source.wantedPath(), source.options()))
    , m_mapping(new MappingModel(source.options().labelMap, this))
    , m_editor(new MappingEditor(*m_mapping))
    , m_samples(new QListWidget)
    , m_summary(plainLabel())
    , m_problem(new Banner)
{
    constexpr int typingPauseMs = 300;
    const int line = fontMetrics().height();
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Data settings"));
    m_summary->setObjectName("dataSummary");
    m_samples->setObjectName("dataSamples");
    m_samples->setAccessibleName(tr("Samples as the model gets them"));
    m_samples->setSelectionMode(QAbstractItemView::NoSelection);
    m_samples->setWordWrap(true);
    m_samples->setResizeMode(QListView::Adjust);
    m_samples->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_samples->setIconSize({6 * line, 6 * line});
    m_samples->setFixedHeight(11 * line);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* layout = new QGridLayout(this);
    // With all its groups it is higher than a small screen.
    auto* room = new QScrollArea;
    room->setFrameShape(QFrame::NoFrame);
    room->setFocusPolicy(Qt::NoFocus);
    room->setWidgetResizable(true);
    room->setWidget(m_form);
    room->setMinimumWidth(m_form->minimumSizeHint().width() + line);
    layout->addWidget(room, 0, 0);
    layout->addWidget(m_editor, 0, 1);
    layout->setColumnStretch(0, 1);
    layout->setColumnStretch(1, 1);
    layout->setRowStretch(0, 1);
    for (QWidget* widget :
         std::initializer_list<QWidget*>{m_summary, m_samples, m_problem, buttons})
        layout->addWidget(widget, layout->rowCount(), 0, 1, 2);
    resize(66 * line, 46 * line);

    m_delay.setSingleShot(true);
    m_delay.setInterval(typingPauseMs);
    connect(&m_delay, &QTimer::timeout, this, &DataSettingsDialog::refresh);
    connect(m_form, &DataForm::changed, &m_delay, qOverload<>(&QTimer::start));
    connect(m_mapping, &MappingModel::labelMapChanged, this, &DataSettingsDialog::refresh);
    connect(m_editor, &MappingEditor::failed, m_problem, &Banner::showProblem);
    connect(m_problem, &Banner::answered, m_form, &DataForm::take);
    connect(buttons, &QDialogButtonBox::accepted, this, &DataSettingsDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &DataSettingsDialog::reject);

    const auto& open = source.dataset();
    m_form->showFieldsFor(open && open->path() == source.wantedPath() ? std::optional(open->kind())
                                                                      : std::nullopt);
    refresh();
}

std::optional<DataOptions> DataSettingsDialog::options()
{
    m_delay.stop();
    m_preview.drop();
    try {
        DataOptions options = m_form->options();
        options.labelMap = m_mapping->labelMap();
        return options;
    } catch (const Error& error) {
        m_summary->clear();
        m_problem->showProblem(Problem::from(error));
        return std::nullopt;
    }
}

void DataSettingsDialog::refresh()
{
    const std::optional<DataOptions> chosen = options();
    if (!chosen)
        return;
    if (m_form->path().empty()) {
        showPreview({});
        m_summary->setText(tr("Choose data to see its labels and a few samples here."));
        return;
    }
    m_summary->setText(tr("Reading the data…"));
    m_source.preview(m_form->path(), *chosen, m_preview,
                     [this](const Outcome<DataPreview>& outcome) { showPreview(outcome); });
}

void DataSettingsDialog::showPreview(const Outcome<DataPreview>& outcome)
{
    const DataPreview preview = outcome.value.value_or(DataPreview());
    m_editor->showDataset(preview.dataset);
    showSamples(preview.samples);
    m_summary->clear();
    m_problem->showWarnings({});
    if (outcome.problem)
        m_problem->showProblem(*outcome.problem);
    if (!preview.dataset) {
        if (m_form->path() != m_source.wantedPath() || !m_source.dataset())
            m_form->showFieldsFor(std::nullopt);
        return;
    }

    const Dataset& data = *preview.dataset;
    m_form->showFieldsFor(data.kind());
    if (data.preprocessing())
        m_form->showInEffect(*data.preprocessing());
    m_summary->setText(
        inWindowWords(toQt(concat(counted(data.size(), "sample"), ". ", join(data.notes(), " ")))));
    QStringList warnings = toQt(data.warnings());
    if (!data.obstacle().empty())
        warnings.prepend(tr("It cannot be evaluated yet: %1.").arg(toQt(data.obstacle())));
    if (data.obstacle().empty() && data.question())
        m_problem->showProblem(Problem::from(*data.question()));
    else
        m_problem->showWarnings(warnings);
}

void DataSettingsDialog::showSamples(const std::vector<DataPreview::Sample>& samples)
{
    const bool hasPictures =
        std::ranges::any_of(samples, [](const auto& sample) { return !sample.picture.isNull(); });
    const int line = fontMetrics().height();
    m_samples->clear();
    m_samples->setViewMode(hasPictures ? QListView::IconMode : QListView::ListMode);
    m_samples->setMovement(QListView::Static);
    m_samples->setGridSize(hasPictures ? QSize(14 * line, 10 * line) : QSize());
    m_samples->setAlternatingRowColors(!hasPictures);
    for (const auto& [caption, picture, text] : samples) {
        auto* item = new QListWidgetItem(caption + '\n' + text, m_samples);
        item->setToolTip(plainToolTip(item->text()));
        if (picture.isNull())
            continue;
        const QSize room = m_samples->iconSize() * devicePixelRatio();
        item->setIcon(QPixmap::fromImage(picture.scaled(
            room, Qt::KeepAspectRatio,
            picture.width() < room.width() ? Qt::FastTransformation : Qt::SmoothTransformation)));
    }
}

void DataSettingsDialog::accept()
{
    const std::optional<DataOptions> chosen = options();
    if (!chosen)
        return;
    m_source.setOptions(m_form->path(), *chosen,
                        [self = QPointer(this)](const std::optional<Problem>& problem) {
                            if (self && problem)
                                self->showPreview({.problem = problem});
                            else if (self)
                                self->done(Accepted);
                        });
}

void DataSettingsDialog::reject()
{
    m_preview.drop();
    m_source.forgetRefusedPath();
    QDialog::reject();
}

} // namespace moduscope
