#include "widgets/dialogs/preferences_dialog.h"

#include "model/document/convert.h"
#include "model/document/evaluator.h"
#include "model/import/python.h"
#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/theme.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>

namespace moduscope {

void applyPreferences(const Preferences& preferences, DataSource& data, Evaluator& evaluator)
{

    preferPython(toPath(preferences.python));
    data.setRunOptions({data.runOptions().device, preferences.precision});
    data.preferDevice(preferences.device.toStdString());
    evaluator.setExact(preferences.isExact);
    evaluator.setCacheBudget(preferences.cacheBytes);
}

PreferencesDialog::PreferencesDialog(DataSource& data, Evaluator& evaluator, QWidget* parent)
    : QDialog(parent)
    , m_data(data)
    , m_evaluator(evaluator)
    , m_form(new QFormLayout(this))
{
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(tr("Preferences"));
    m_form->setSizeConstraint(QLayout::SetFixedSize);

    QComboBox* theme =
        addChoice("theme", tr("&Theme"), {tr("As the system"), tr("Light"), tr("Dark")},
                  qsizetype(m_chosen.theme));
    connect(theme, &QComboBox::currentIndexChanged, this,
            [this](int index) { setTheme(m_chosen.theme = Theme(index)); });

    QStringList devices = {tr("A GPU if there is one")};
    for (const Device& device : data.devices())
        devices.append(toQt(device.name));
    QComboBox* device =
        addChoice("preferredDevice", tr("&Device"), devices, devices.indexOf(m_chosen.device));
    connect(device, &QComboBox::currentIndexChanged, this, [this, devices](int index) {
        m_chosen.device = index == 0 ? QString() : devices[index];
        m_data.preferDevice(m_chosen.device.toStdString());
    });

    QStringList precisions;
    for (const Precision precision : allPrecisions)
        precisions.append(toQt(precisionTitle(precision)));
    QComboBox* precision = addChoice("preferredPrecision", tr("P&recision"), precisions,
                                     qsizetype(m_chosen.precision));
    connect(precision, &QComboBox::currentIndexChanged, this, [this](int index) {
        m_chosen.precision = Precision(index);
        m_data.setRunOptions({m_data.runOptions().device, m_chosen.precision});
    });
    addCache();
    addPython();

    auto* exact =
        new QCheckBox(tr("&Exact: run the model as it is, without optimisations or the cache"));
    exact->setObjectName("exact");
    exact->setChecked(evaluator.isExact());
    connect(exact, &QCheckBox::toggled, this,
            [this](bool isOn) { m_evaluator.setExact(m_chosen.isExact = isOn); });
    addAdvanced(*m_form, evaluator.isExact())->addRow(exact);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    buttons->button(QDialogButtonBox::Close)->setDefault(true);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::accept);
    m_form->addRow(buttons);
    connect(this, &QDialog::finished, this, [this] { m_chosen.store(); });
}

QComboBox* PreferencesDialog::addChoice(const char* name, const QString& label,
                                        const QStringList& titles, qsizetype chosen)
{
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->addItems(titles);
    box->setCurrentIndex(std::max(0, int(chosen)));
    m_form->addRow(label, box);
    return box;
}

void PreferencesDialog::addCache()
{
    constexpr int64_t mebibyte = int64_t{1} << 20;
    auto* budget = new QSpinBox;
    budget->setObjectName("cacheBudget");
    budget->setRange(0, 999'999);
    budget->setSingleStep(256);
    budget->setValue(int(m_evaluator.cache().budget() / mebibyte));
    budget->setKeyboardTracking(false); // the first digit of a larger budget would empty it
    budget->setSuffix(tr(" MiB"));
    QLabel* use = plainLabel();
    use->setObjectName("cacheUse");
    use->setFixedWidth(30 * fontMetrics().height());
    use->setAlignment(Qt::AlignTop);
    use->setForegroundRole(QPalette::PlaceholderText);
    const auto showUse = [this, use] {
        use->setText(tr("%1 MiB in use. It keeps activations on the device, so that an evaluation "
                        "after an edit starts from there.")
                         .arg((m_evaluator.cache().bytes() + mebibyte - 1) / mebibyte));
    };
    connect(budget, &QSpinBox::valueChanged, this, [this, showUse](int size) {
        m_evaluator.setCacheBudget(m_chosen.cacheBytes = size * mebibyte);
        showUse();
    });
    showUse();
    m_form->addRow(tr("C&ache"), budget);
    m_form->addRow(QString(), use);
}

void PreferencesDialog::addPython()
{
    QLineEdit* python =
        newField("preferredPython",
                 m_chosen.python.isEmpty() ? toQt(defaultPython()) : tr("Found by itself"));
    python->setToolTip(tr("The interpreter that imports models and tokenises text"));
    python->setText(m_chosen.python);
    connect(this, &QDialog::finished, this, [this, python] {
        m_chosen.python = pathIn(*python);

        preferPython(toPath(m_chosen.python));
    });
    m_form->addRow(tr("P&ython"), withBrowseButton(python, [this](const PathCallback& chosen) {
                       askForProgram(this, tr("The Python interpreter"), chosen);
                   }));
}

} // namespace moduscope
