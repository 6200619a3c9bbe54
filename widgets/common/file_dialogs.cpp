#include "widgets/common/file_dialogs.h"

#include <QFileDialog>

namespace moduscope {
namespace {

QFileDialog* newDialog(QWidget* parent, const QString& title, const QString& filter,
                       QFileDialog::FileMode mode, const PathCallback& chosen)
{
    auto* dialog = new QFileDialog(parent, title, {}, filter);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, chosen);
    return dialog;
}

} // namespace

void askForFile(QWidget* parent, const QString& title, const QString& filter,
                const PathCallback& chosen)
{
    newDialog(parent, title, filter + ";;" + QFileDialog::tr("All files (*)"),
              QFileDialog::ExistingFile, chosen)
        ->open();
}

void askForFolder(QWidget* parent, const QString& title, const PathCallback& chosen)
{
    newDialog(parent, title, {}, QFileDialog::Directory, chosen)->open();
}

void askForTarget(QWidget* parent, const QString& title, const QString& filter,
                  const QString& suggestion, const PathCallback& chosen)
{
    QFileDialog* dialog = newDialog(parent, title, filter, QFileDialog::AnyFile, chosen);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(QFileInfo(suggestion).suffix());
    dialog->selectFile(suggestion);
    dialog->open();
}

} // namespace moduscope
